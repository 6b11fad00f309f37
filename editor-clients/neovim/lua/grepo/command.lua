-- The commands that search, and where :GrepoLocalize finds the issue.
local arguments = require("grepo.arguments")
local messages = require("grepo.messages")
local scratch = require("grepo.scratch")
local search = require("grepo.search")

local M = {}

local function selected_lines(command)
  local mode = vim.fn.mode()
  if mode:match("[vV\22]") then -- From a <Cmd> mapping, which passes no range.
    local lines = vim.fn.getregion(vim.fn.getpos("v"), vim.fn.getpos("."), { type = mode })
    vim.cmd("normal! \27")
    return lines
  elseif command.range == 0 then
    return nil
  end
  -- A range holds whole lines. If it is '<,'>, only what was selected in them is meant.
  local first, last = vim.fn.getpos("'<"), vim.fn.getpos("'>")
  local is_selection = command.range == 2 and first[2] == command.line1 and last[2] == command.line2
  if is_selection and vim.fn.visualmode() ~= "" then
    return vim.fn.getregion(first, last, { type = vim.fn.visualmode() })
  end
  return vim.fn.getline(command.line1, command.line2)
end

--- A terminal breaks a long line at its edge, even within the path of a traceback's frame.
local function unwrapped(lines)
  local window = vim.fn.getwininfo(vim.api.nvim_get_current_win())[1]
  local pieces = {}
  for _, line in ipairs(lines) do
    local is_full = vim.fn.strwidth(line) == window.width - window.textoff
    local is_rule = line:match("[=_-][=_ -][=_-]%s?$") -- pytest draws these from edge to edge.
    table.insert(pieces, (is_full and not is_rule) and line or line .. "\n")
  end
  return table.concat(pieces)
end

function M.run(command)
  local text, options = arguments.parse(command.args)
  if not text then
    return messages.fail(options)
  end
  local register, lines = text:match("^@(.)$"), selected_lines(command)
  if register then
    text = vim.fn.getreg(register)
    if not text:find("%S") then
      return messages.fail(("register %s is empty: yank the issue into it"):format(register))
    end
  end
  if lines then
    local body = vim.bo.buftype == "terminal" and unwrapped(lines) or table.concat(lines, "\n")
    search.localize(text == "" and body or text .. "\n\n" .. body, options)
  elseif text ~= "" then
    search.localize(text, options)
  else
    scratch.open(options)
  end
end

--- `start` is one of grepo.running's. Any text is an issue to rank with.
function M.run_code(start, command)
  local text, options = arguments.parse(command.args)
  if not text then
    return messages.fail(options)
  elseif options.at or options.repo then
    return messages.fail("a run is of this file as it is now: leave out --at and --repo")
  end
  options.issue = text ~= "" and text or nil
  start(options)
end

return M
