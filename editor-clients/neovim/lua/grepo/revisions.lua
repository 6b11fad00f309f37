-- Files as a commit has them, and its diffs, in buffers that are read when they are first opened.
local messages = require("grepo.messages")
local server = require("grepo.server")

local M = {}

local PATIENCE_MILLISECONDS = 30000

local files = {} -- The argument of grepo.readRevision, by buffer name.
local diffs = {} -- {file: the argument of grepo.readCommit, commit, line, rows}, likewise.

--- The name of the buffer for a path of a reply.
function M.name(found, path)
  local file = vim.fs.joinpath(vim.uri_to_fname(found.root), path)
  local name = ("grepo://%s/%s"):format(found.commit:sub(1, 12), (file:gsub("^/", "")))
  files[name] = { root = found.root, path = path, at = found.commit }
  return name
end

--- The name of the buffer for what one of a reply's commits did to the file of its first suspect.
function M.diff_name(found, commit)
  local hunk = commit.hunks[1] or { path = (commit.functions[1]:gsub("::.*", "")), start_line = 1 }
  local name = M.name({ root = found.root, commit = commit.id }, hunk.path) .. ".diff"
  local file = { root = found.root, path = hunk.path, old_path = hunk.old_path, at = commit.id }
  diffs[name] = { file = file, commit = commit, line = hunk.start_line }
  return name
end

--- It waits, since the jump to a line follows at once. Nil after a message.
local function read(command, file)
  local answer
  local started = server.connect(vim.uri_to_fname(file.root), function(client)
    local params = { command = command, arguments = { file } }
    client:request("workspace/executeCommand", params, function(failure, reply)
      answer = { failure = failure, reply = reply }
    end)
  end)
  if not started then
    return nil
  end
  vim.wait(PATIENCE_MILLISECONDS, function()
    return answer ~= nil
  end, 10)
  if answer and not answer.failure then
    return answer.reply
  end
  local silence = "the server did not send the file: :edit tries again"
  messages.fail(answer and answer.failure.message or silence)
end

local function or_nil(value)
  return value ~= vim.NIL and value or nil
end

--- The row of the first change from a line of the new file on.
local function row_of(rows, line)
  local number
  for row, text in ipairs(rows) do
    local start, sign = text:match("^@@ %S+ %+(%d+)"), text:sub(1, 1)
    if start then
      number = tonumber(start)
    elseif number and number >= line and (sign == "+" or sign == "-") then
      return row
    elseif number and (sign == "+" or sign == " ") then
      number = number + 1
    end
  end
  return 1
end

local function diff_text(diff)
  local file, commit = diff.file, diff.commit
  local sides = read("grepo.readCommit", file)
  if not sides then
    return ""
  end
  local before, after = or_nil(sides.before), or_nil(sides.after)
  local head = {
    ("%s %s %s"):format(commit.id, commit.date, commit.subject),
    "--- " .. (before and "a/" .. (or_nil(file.old_path) or file.path) or "/dev/null"),
    "+++ " .. (after and "b/" .. file.path or "/dev/null"),
  }
  local compare = vim.text.diff or vim.diff -- Neovim 0.12 moved it.
  local text = table.concat(head, "\n") .. "\n" .. compare(before or "", after or "", { ctxlen = 3 })
  diff.rows = vim.split(text, "\n")
  return text
end

local group = vim.api.nvim_create_augroup("grepo.revisions", {})

-- A quickfix entry cannot know its row in a diff that is yet to be read.
vim.api.nvim_create_autocmd("BufWinEnter", {
  group = group,
  pattern = "grepo://*.diff",
  callback = function(event)
    local diff, window = diffs[event.match], vim.api.nvim_get_current_win()
    vim.schedule(function()
      local is_shown = vim.fn.winbufnr(window) == event.buf
      if diff and diff.rows and is_shown and vim.fn.line(".", window) == 1 then
        vim.api.nvim_win_set_cursor(window, { row_of(diff.rows, diff.line), 0 })
      end
    end)
  end,
})

vim.api.nvim_create_autocmd("BufReadCmd", {
  group = group,
  pattern = "grepo://*/*",
  nested = true, -- For FileType.
  callback = function(event)
    local options, file, diff = vim.bo[event.buf], files[event.match], diffs[event.match]
    local text = diff and diff_text(diff) or (file and read("grepo.readRevision", file) or {}).text
    text = text or ""
    options.swapfile, options.readonly, options.modifiable = false, false, true
    vim.b.grepo_lines = vim.split((text:gsub("\n$", "")), "\n")
    -- Or the quickfix list would move its lines down, as if these had been inserted above them.
    vim.cmd("lockmarks call setline(1, remove(b:, 'grepo_lines'))")
    options.modified, options.readonly, options.modifiable = false, true, false
    local filetype = file and vim.filetype.match({ filename = file.path, buf = event.buf })
    options.filetype = diff and "diff" or filetype or ""
  end,
})

return M
