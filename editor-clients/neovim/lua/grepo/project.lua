-- Which repository the user means.
local M = {}

-- The types of file that may hold a report, or be edited anywhere. Any other counts as code.
local NOT_CODE = vim.split(
  "text markdown rst asciidoc org help mail log csv tsv json jsonc yaml toml xml conf dosini diff",
  " "
)

--- The buffer's file. Nil for a terminal, a scratch buffer or an address such as fugitive://.
function M.file(buffer)
  local name = vim.api.nvim_buf_get_name(buffer)
  if vim.bo[buffer].buftype == "" and name ~= "" and not name:match("^%w+://") then
    return name
  end
end

--- The root of the project around a path, or nil.
function M.around(path)
  return vim.fs.root(path, ".git") or vim.fs.root(path, { "pyproject.toml", "setup.py" })
end

function M.is_code(buffer)
  local filetype = vim.bo[buffer].filetype
  return filetype ~= "" and not vim.list_contains(NOT_CODE, filetype) and not filetype:match("^git")
end

--- Outside any project's marks, the current directory is the project of what lies in it.
function M.of_file(file)
  local folder = vim.fn.getcwd()
  return M.around(file) or (vim.fs.relpath(folder, file) and folder)
end

--- Code is in the project that is meant. A log, a note or a library may be anywhere.
function M.root(buffer)
  local file, folder = M.file(buffer), vim.fn.getcwd()
  local own, current = file and M.around(file), M.around(folder)
  if own and M.is_code(buffer) and not file:match("[/\\]site%-packages[/\\]") then
    return own
  end
  return current or own or folder
end

--- A path is tried from the current directory, as completion offers it, and then from the root.
function M.typed_path(path, root)
  local real = vim.uv.fs_realpath(vim.fs.normalize(path))
  return real and vim.fs.relpath(vim.uv.fs_realpath(root), real) and real or path
end

return M
