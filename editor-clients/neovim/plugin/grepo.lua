if vim.g.loaded_grepo then
  return
end
vim.g.loaded_grepo = true

if vim.fn.has("nvim-0.11") == 0 then
  vim.notify("GREPO: the plugin needs Neovim 0.11 or later", vim.log.levels.WARN)
  return
end

local function complete(word, line, column)
  return require("grepo.arguments").complete(word, line:sub(1, column))
end

vim.api.nvim_create_user_command("GrepoLocalize", function(command)
  require("grepo.command").run(command)
end, {
  desc = "List the code that a fix for an issue most likely changes",
  nargs = "*",
  range = true,
  complete = complete,
})

vim.api.nvim_create_user_command("GrepoLocalizeTest", function(command)
  require("grepo.command").run_code(require("grepo.running").test, command)
end, { desc = "Localize failing test", nargs = "*", complete = complete })

vim.api.nvim_create_user_command("GrepoLocalizeScript", function(command)
  require("grepo.command").run_code(require("grepo.running").script, command)
end, { desc = "Localize by running this file", nargs = "*", complete = complete })

vim.api.nvim_create_user_command("GrepoCommits", function()
  require("grepo").commits()
end, { desc = "List the commits that may have broken it, for the last issue", bar = true })

vim.api.nvim_create_user_command("GrepoOutput", function()
  require("grepo.output").open()
end, { desc = "Show the output of the latest run", bar = true })

vim.api.nvim_create_user_command("GrepoCancel", function()
  require("grepo").cancel()
end, { desc = "Stop the running search", bar = true })

vim.api.nvim_create_user_command("GrepoClear", function()
  require("grepo").clear()
end, { desc = "Remove the suspects' marks and their quickfix list", bar = true })

-- A file may have no type, and a buffer may get its file only when it is written.
vim.api.nvim_create_autocmd({ "FileType", "BufReadPost", "BufWritePost" }, {
  group = vim.api.nvim_create_augroup("grepo", {}),
  callback = function(event)
    require("grepo.server").offer(event.buf)
  end,
})
