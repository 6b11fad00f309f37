-- The searches that run the current file's code, in a project that the user trusts.
local messages = require("grepo.messages")
local output = require("grepo.output")
local project = require("grepo.project")
local search = require("grepo.search")
local settings = require("grepo.settings")

local M = {}

local function real(path)
  return vim.uv.fs_realpath(path) or path
end

--- Why nothing may run there, if so. Neovim asks about a folder that it does not know.
local function distrust(root)
  for _, folder in ipairs(settings.current.trusted or {}) do
    folder = vim.fs.normalize(folder)
    -- A relative path would name whichever project is open.
    if vim.fn.isabsolutepath(folder) == 1 and vim.fs.relpath(real(folder), root) then
      return nil
    end
  end
  if vim.fn.has("nvim-0.12") == 0 then -- It cannot trust a folder.
    return ("%s is not trusted: add it to the setting trusted"):format(root)
  elseif vim.secure.read(root) ~= true then
    return ("%s is not trusted: allow it when asked, or see :help grepo-running"):format(root)
  end
end

--- Why one of the project's changed buffers could not be written, if so.
local function save(root)
  for _, changed in ipairs(vim.fn.getbufinfo({ bufmodified = 1 })) do
    local file = project.file(changed.bufnr)
    if file and (vim.fs.relpath(root, file) or vim.fs.relpath(root, real(file))) then
      vim.api.nvim_buf_call(changed.bufnr, function()
        pcall(vim.cmd.update)
      end)
      if vim.bo[changed.bufnr].modified then
        return ("cannot write %s: save it, or undo its changes"):format(file)
      end
    end
  end
end

local function run(command, options, on_found)
  local window, file = vim.api.nvim_get_current_win(), project.file(0)
  if not file or vim.bo.filetype ~= "python" then
    return messages.fail("this buffer is no Python file: open the test or the script")
  end
  local root = project.of_file(real(file)) -- Through a link, the code is another project's.
  if not root then
    return messages.fail(file .. " is in no project: save it in the repository")
  end
  local problem = distrust(root) or save(root)
  if problem then
    return messages.fail(problem)
  end
  local request = {
    file = vim.uri_from_fname(file),
    trusted = true,
    python = settings.current.python,
    timeout = settings.current.run_timeout,
    -- After writing, since a formatter may have moved the test.
    line = command == "grepo.localizeTest" and vim.fn.line(".", window) or nil,
  }
  output.start()
  search.start(command, root, request, options, on_found)
end

function M.test(options, on_found)
  run("grepo.localizeTest", options, on_found)
end

function M.script(options, on_found)
  run("grepo.localizeScript", options, on_found)
end

return M
