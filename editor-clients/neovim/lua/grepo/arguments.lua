-- The words after :GrepoLocalize: the options of `grepo localize`, and the text among them.
local M = {}

local OPTIONS = {
  ["--at"] = { key = "at" },
  ["--commits"] = { key = "commits", flag = true },
  ["--entity"] = { key = "entities", list = true },
  ["--exclude"] = { key = "exclude", list = true },
  ["--good"] = { key = "good" },
  ["--include-tests"] = { key = "include_tests", flag = true },
  ["--language"] = { key = "language", list = true },
  ["--precise"] = { key = "precise", flag = true },
  ["--query"] = { key = "queries", list = true },
  ["--repo"] = { key = "repo", complete = "dir" },
  ["--top"] = { key = "top", number = true },
  ["--under"] = { key = "under", list = true, complete = "file" },
}

--- `"a b" c` gives `a b` and ` c`; `a b` gives `a` and ` b`.
local function take_value(text)
  local _, quoted, rest = text:match("^%s*(['\"])(.-)%1(.*)")
  if quoted then
    return quoted, rest
  end
  return text:match("^%s*(%S+)(.*)")
end

--- The text and the options, or else nil and a line for the user.
function M.parse(line)
  local text, options = "", {}
  while line:find("%S") do
    local word, rest = line:match("^(%s*%S+)(.*)")
    local name, after = line:match("^%s*(%-%-[%w-]*)=?(.*)")
    local option = OPTIONS[name]
    if vim.trim(word) == "--" then
      text, line = text .. rest, ""
    elseif option and option.flag then
      options[option.key], line = true, rest
    elseif option then
      local value, remainder = take_value(after)
      if not value or (option.number and not value:match("^%d+$")) then
        return nil, ("%s needs %s after it"):format(name, option.number and "a number" or "a value")
      elseif option.list then
        value = vim.list_extend(options[option.key] or {}, { value })
      end
      options[option.key], line = option.number and tonumber(value) or value, remainder
    elseif name and text == "" then
      return nil, ("there is no option %s: put -- before text that starts so"):format(name)
    else
      text, line = text .. word, rest
    end
  end
  text = vim.trim(text)
  return text:match('^"([^"]*)"$') or text:match("^'([^']*)'$") or text, options
end

--- Options as they would be typed. The repository is left out, since every search has one.
function M.spelled(options)
  local words = {}
  for name, option in vim.spairs(OPTIONS) do
    local given = option.key ~= "repo" and options[option.key] or {}
    for _, value in ipairs(type(given) == "table" and given or { given }) do
      value = tostring(value):gsub("^.*%s.*$", "'%0'")
      table.insert(words, option.flag and name or name .. " " .. value)
    end
  end
  return table.concat(words, " ")
end

--- A note names an option by its key: `include_tests` becomes --include-tests.
function M.reworded(note)
  for name, option in pairs(OPTIONS) do
    local key = "`" .. option.key .. "`"
    note = note:gsub(key .. vim.pesc((" (`%s`)"):format(name)), name):gsub(key, name)
  end
  return note
end

function M.complete(word, line)
  local option = OPTIONS[line:match("(%S+)%s+%S*$")]
  if option and not option.flag then
    return option.complete and vim.fn.getcompletion(word, option.complete) or {}
  end
  local names = vim.tbl_filter(function(name)
    return vim.startswith(name, word)
  end, vim.tbl_keys(OPTIONS))
  table.sort(names)
  return names
end

return M
