-- The Lua API. See :help grepo-lua.
local running = require("grepo.running")
local search = require("grepo.search")

return {
  setup = require("grepo.settings").setup,
  localize = search.localize,
  localize_test = running.test,
  localize_script = running.script,
  commits = search.commits,
  cancel = search.cancel,
  clear = search.clear,
}
