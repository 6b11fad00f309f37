-- The buffer to paste an issue into. Its text stays until a search with it has succeeded.
local arguments = require("grepo.arguments")
local project = require("grepo.project")
local search = require("grepo.search")

local M = {}

local NAME = "grepo://issue"
local HINT = "Paste the issue here.  <Enter> or :w searches, q closes."

local buffer, options
local answered -- The text that last got results.

local function close()
  for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
    pcall(vim.api.nvim_win_hide, window) -- The last window cannot be closed.
  end
end

local function text()
  return table.concat(vim.fn.getbufline(buffer, 1, "$"), "\n")
end

local function submit()
  vim.bo[buffer].modified = false
  local issue = text()
  search.localize(issue, options, function()
    if text() == issue then
      answered = issue
      close()
    end
  end)
end

local function create()
  if buffer and vim.api.nvim_buf_is_valid(buffer) then -- :bdelete leaves its name behind.
    vim.api.nvim_buf_delete(buffer, { force = true })
  end
  buffer = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_name(buffer, NAME)
  vim.bo[buffer].buftype = "acwrite"
  vim.bo[buffer].filetype = "markdown"
  vim.bo[buffer].textwidth = 0
  vim.keymap.set("n", "<CR>", submit, { buffer = buffer, desc = "Localize this issue" })
  vim.keymap.set("n", "q", close, { buffer = buffer, nowait = true, desc = "Close this window" })
  vim.api.nvim_create_autocmd("BufWriteCmd", { buffer = buffer, callback = submit })
  vim.api.nvim_create_autocmd({ "BufLeave", "QuitPre" }, {
    buffer = buffer,
    callback = function() -- Or :qall would refuse, and :wall would search.
      vim.bo[buffer].modified = false
    end,
  })
end

function M.open(given)
  local is_loaded = buffer and vim.api.nvim_buf_is_loaded(buffer)
  local is_current = buffer == vim.api.nvim_get_current_buf()
  options = vim.tbl_extend("keep", given, { repo = is_current and options.repo or project.root(0) })
  if not is_loaded then
    create()
  elseif text() == answered then
    vim.api.nvim_buf_set_lines(buffer, 0, -1, true, {}) -- `u` brings it back.
  end
  answered = nil
  if vim.fn.win_gotoid(vim.fn.bufwinid(buffer)) == 0 then
    local height = math.floor(vim.o.lines / 3)
    vim.api.nvim_open_win(buffer, true, { split = "below", win = -1, height = height })
  end
  local spelled = arguments.spelled(options):gsub("%c", " "):gsub("%%", "%%%%")
  vim.wo[0][0].winbar = (spelled == "" and "" or spelled .. "  %<") .. HINT
end

return M
