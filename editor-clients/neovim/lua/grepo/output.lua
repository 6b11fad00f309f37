-- The output of the latest run, in a buffer.
local messages = require("grepo.messages")

local M = {}

local buffer

local function is_loaded()
  return buffer ~= nil and vim.api.nvim_buf_is_loaded(buffer)
end

function M.start()
  if not is_loaded() then
    if buffer and vim.api.nvim_buf_is_valid(buffer) then -- :bdelete leaves its name behind.
      vim.api.nvim_buf_delete(buffer, { force = true })
    end
    buffer = vim.api.nvim_create_buf(false, true)
    vim.api.nvim_buf_set_name(buffer, "grepo://output")
    vim.bo[buffer].undolevels = -1
  end
  vim.api.nvim_buf_set_lines(buffer, 0, -1, true, {})
end

--- The handler of window/logMessage. The server sends nothing else that way.
function M.append(_, params)
  if is_loaded() then -- Before the last line, which stays empty, so that a cursor there follows.
    vim.api.nvim_buf_set_lines(buffer, -2, -2, true, vim.split(params.message, "\n"))
  end
end

function M.open()
  if not is_loaded() then
    return messages.tell("nothing has been run yet")
  end
  if vim.fn.win_gotoid(vim.fn.bufwinid(buffer)) == 0 then
    local height = math.floor(vim.o.lines / 3)
    vim.api.nvim_open_win(buffer, true, { split = "below", win = -1, height = height })
  end
  vim.cmd("normal! G")
end

return M
