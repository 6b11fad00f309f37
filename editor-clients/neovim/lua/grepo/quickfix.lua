-- The suspects, the notes and the related tests, as a quickfix list.
local settings = require("grepo.settings")

local M = {}

local TITLE_CHARACTERS = 60
local TEST_ROWS = 3 -- Room for the first tests, which come a moment later.

local ours = {} -- The ids of the lists that were made here.

local function one_line(text)
  return (text:gsub("%c", " "))
end

--- With no column, a jump lands on the first character after the indentation.
local function entry(root, path, line, text)
  return { filename = vim.fs.joinpath(root, path), lnum = line, text = one_line(text) }
end

local function suspect(root, result)
  local text = ("#%d %s"):format(result.rank, result.name ~= "" and result.name or "module code")
  if result.gone then
    return { text = one_line(("%s is no longer in %s"):format(text, result.path)) }
  end
  for _, reason in ipairs(result.reasons) do
    text = text .. " · " .. reason.text
  end
  return entry(root, result.path, result.focus_lines[1] or result.start_line, text)
end

local function open(rows)
  local mode, window = vim.fn.mode(true), vim.api.nvim_get_current_win()
  if vim.fn.getcmdwintype() ~= "" then -- No window can open from there.
    return
  end
  vim.cmd("botright copen " .. math.max(1, math.min(rows, math.floor(vim.o.lines / 2) - 1)))
  vim.wo[0][0].wrap = false
  if not mode:match("^nt?$") then -- The user has gone on to type or to select.
    vim.api.nvim_set_current_win(window)
  end
end

--- Makes a new list, so that :colder has the earlier searches.
function M.show(found, issue)
  local root, items = vim.uri_to_fname(found.root), {}
  for _, result in ipairs(found.results) do
    table.insert(items, suspect(root, result))
  end
  for _, note in ipairs(found.notes) do
    table.insert(items, { text = one_line("note: " .. note) })
  end
  local title = vim.fn.strcharpart(one_line(issue:match("%S[^\r\n]*")), 0, TITLE_CHARACTERS)
  vim.fn.setqflist({}, " ", { nr = "$", title = "GREPO: " .. title, items = items })
  local id = vim.fn.getqflist({ id = 0 }).id
  ours[id] = true
  if settings.current.open and #items > 0 then
    open(#items + TEST_ROWS)
  end

  local list, listed = {}, {}
  function list.add_tests(tests, result)
    local rows = {}
    for _, test in ipairs(tests) do
      local key = test.path .. "::" .. test.name
      if not listed[key] then
        listed[key] = true
        local label = result and ("test of #%d: "):format(result.rank) or "test: "
        table.insert(rows, entry(root, test.path, test.start_line, label .. (test.command or test.name)))
      end
    end
    if #rows > 0 then
      vim.fn.setqflist({}, "a", { id = id, items = rows })
    end
  end
  return list
end

--- Empties the current list, unless it is another's, such as that of :grep.
function M.clear()
  if ours[vim.fn.getqflist({ id = 0 }).id] then
    vim.fn.setqflist({}, "r", { title = "GREPO", items = {} })
    vim.cmd.cclose()
  end
end

return M
