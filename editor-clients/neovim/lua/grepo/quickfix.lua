-- The suspects, the commits, the notes and the related tests, as a quickfix list.
local arguments = require("grepo.arguments")
local revisions = require("grepo.revisions")
local settings = require("grepo.settings")

local M = {}

local TITLE_CHARACTERS = 60
local TEST_ROWS = 3 -- Room for the first tests, which come a moment later.

local ours = {} -- The titles of the lists that were made here, by id.

local function one_line(text)
  return (text:gsub("%c", " "))
end

--- With no column, a jump lands on the first character after the indentation.
local function entry(found, at, path, line, text)
  local item = { lnum = line, text = one_line(text) }
  if at then
    item.filename = revisions.name(found, path)
    item.module = one_line(("%s (%s)"):format(path, found.commit:sub(1, 7)))
  else
    item.filename = vim.fs.joinpath(vim.uri_to_fname(found.root), path)
  end
  return item
end

local function suspect(found, at, result)
  local unnamed = result.kind == "file" and "file" or "module code"
  local text = ("#%d %s"):format(result.rank, result.name ~= "" and result.name or unnamed)
  for _, reason in ipairs(result.reasons) do
    text = text .. " · " .. reason.text
  end
  return entry(found, at, result.path, result.focus_lines[1] or result.start_line, text)
end

--- `cause 2: KeyError: size (tests/test_io.py::test_size and 3 more): #2 #5`
local function cause(found, number, group)
  local text = ("cause %d: %s"):format(number, group.message)
  if #group.tests > 0 then
    local more = #group.tests > 1 and (" and %d more"):format(#group.tests - 1) or ""
    text = ("%s (%s%s)"):format(text, group.tests[1], more)
  end
  local ranks = {}
  for _, own in ipairs(group.results) do
    for _, result in ipairs(found.results) do
      if result.path == own.path and result.name == own.name then
        table.insert(ranks, "#" .. result.rank)
      end
    end
  end
  return #ranks > 0 and text .. ": " .. table.concat(ranks, " ") or text
end

--- `commit 1: 2026-03-02 Allow refunds · changed unit_price`. It opens the diff.
local function commit_entry(found, number, commit)
  local names = vim.tbl_map(function(symbol)
    return symbol:match("::(.*)") or symbol
  end, commit.functions)
  local text = ("commit %d: %s %s"):format(number, commit.date, commit.subject)
  return {
    filename = revisions.diff_name(found, commit),
    module = commit.id:sub(1, 7),
    valid = true, -- It has no line.
    text = one_line(text .. " · changed " .. table.concat(names, ", ")),
  }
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
function M.show(found, request, options)
  local at, items = request.at, {}
  for _, result in ipairs(found.results) do
    table.insert(items, suspect(found, at, result))
  end
  for number, group in ipairs(#found.failures > 1 and found.failures or {}) do
    table.insert(items, { text = one_line(cause(found, number, group)) })
  end
  for number, commit in ipairs(found.show_commits and found.commits or {}) do
    table.insert(items, commit_entry(found, number, commit))
  end
  if found.show_commits and #found.commits == 0 then
    table.insert(items, { text = "no commit that could be read has changed the suspects' code" })
  end
  for _, note in ipairs(found.notes) do
    table.insert(items, { text = one_line("note: " .. arguments.reworded(note)) })
  end
  local first_line = one_line(found.ran or request.issue:match("%S[^\r\n]*"))
  local subject = vim.fn.strcharpart(first_line, 0, TITLE_CHARACTERS)
  local title = one_line(vim.trim("GREPO " .. arguments.spelled(options)) .. ": " .. subject)
  vim.fn.setqflist({}, " ", { nr = "$", title = title, items = items })
  local id = vim.fn.getqflist({ id = 0 }).id
  ours[id] = title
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
        local text = label .. (test.command or test.name)
        table.insert(rows, entry(found, at, test.path, test.start_line, text))
      end
    end
    if #rows > 0 then
      vim.fn.setqflist({}, "a", { id = id, items = rows })
    end
  end
  return list
end

--- Says in the current list's title that it does not answer the last search.
function M.mark_as_earlier(how)
  local list = vim.fn.getqflist({ id = 0, size = 0 })
  if ours[list.id] and list.size > 0 then
    local title = ("(Before a search that %s) %s"):format(how, ours[list.id])
    vim.fn.setqflist({}, "a", { title = title })
  end
end

--- Empties the current list, unless it is another's, such as that of :grep.
function M.clear()
  if ours[vim.fn.getqflist({ id = 0 }).id] then
    vim.fn.setqflist({}, "r", { title = "GREPO", items = {} })
    vim.cmd.cclose()
  end
end

return M
