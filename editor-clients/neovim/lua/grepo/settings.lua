-- What setup() was given, and the command that starts the server.
local messages = require("grepo.messages")

local M = {}

local TYPES = {
  cmd = "table",
  model = "string",
  autostart = "boolean",
  open = "boolean",
  top = "number",
  include_tests = "boolean",
  exclude = "table",
  precise = "boolean",
  python = "string",
  run_timeout = "number",
  trusted = "table",
  code_lens = "boolean",
  hover = "boolean",
  diagnostics = "boolean",
  code_action = "boolean",
}
local DEFAULTS = { autostart = true, open = true }

-- The plugin is in editor-clients/neovim of a clone, which may have grepo in its .venv.
local CLONE = vim.fn.fnamemodify(vim.uv.fs_realpath(debug.getinfo(1).source:sub(2)), ":h:h:h:h:h")

M.current = DEFAULTS

function M.setup(given)
  M.current = vim.deepcopy(DEFAULTS)
  for name, value in pairs(given or {}) do
    if type(value) == TYPES[name] then
      M.current[name] = value
    elseif TYPES[name] then
      messages.fail(
        ("the setting %s must be a %s: see :help grepo-settings"):format(name, TYPES[name])
      )
    else
      messages.fail(("there is no setting %s: see :help grepo-settings"):format(name))
    end
  end
end

local function find_command()
  local cmd = M.current.cmd
  if cmd then
    local program = vim.fs.normalize(cmd[1] or "")
    if vim.fn.executable(program) == 0 then
      return nil, ("cannot run %s: correct the setting cmd"):format(program)
    end
    return { program, unpack(cmd, 2) }
  end
  -- Never the open project's own .venv: a stranger's repository could bring one.
  for _, program in ipairs({ "grepo", CLONE .. "/.venv/bin/grepo", CLONE .. "/.venv/Scripts/grepo" }) do
    if vim.fn.executable(program) == 1 then
      return { vim.fn.exepath(program), "lsp" }
    end
  end
  return nil, "grepo is not on your PATH: see :help grepo-install"
end

--- The arguments that choose the model.
function M.model_arguments()
  return M.current.model and { "--model", vim.fs.normalize(M.current.model) } or {}
end

--- The server's command, or else nil and a line for the user.
function M.command()
  local model = M.model_arguments()
  -- A relative path would name a file of whichever project is open.
  if model[2] and vim.fn.isabsolutepath(model[2]) == 0 then
    return nil, "the setting model is a relative path: write it in full, or from ~"
  end
  local cmd, problem = find_command()
  return cmd and vim.list_extend(cmd, model), problem
end

return M
