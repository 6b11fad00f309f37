-- Files as a commit has them, in buffers that are read when they are first opened.
local messages = require("grepo.messages")
local server = require("grepo.server")

local M = {}

local PATIENCE_MILLISECONDS = 30000

local files = {} -- The argument of grepo.readRevision, by buffer name.

--- The name of the buffer for a path of a reply.
function M.name(found, path)
  local file = vim.fs.joinpath(vim.uri_to_fname(found.root), path)
  local name = ("grepo://%s/%s"):format(found.commit:sub(1, 12), (file:gsub("^/", "")))
  files[name] = { root = found.root, path = path, at = found.commit }
  return name
end

--- It waits, since the jump to a line follows at once. Nil after a message.
local function text_of(file)
  local answer
  local started = server.connect(vim.uri_to_fname(file.root), function(client)
    local params = { command = "grepo.readRevision", arguments = { file } }
    client:request("workspace/executeCommand", params, function(failure, reply)
      answer = failure or reply
    end)
  end)
  if not started then
    return nil
  end
  vim.wait(PATIENCE_MILLISECONDS, function()
    return answer ~= nil
  end, 10)
  if answer and answer.text then
    return answer.text
  end
  messages.fail(answer and answer.message or "the server did not send the file: :edit tries again")
end

vim.api.nvim_create_autocmd("BufReadCmd", {
  group = vim.api.nvim_create_augroup("grepo.revisions", {}),
  pattern = "grepo://*/*",
  nested = true, -- For FileType.
  callback = function(event)
    local options, file = vim.bo[event.buf], files[event.match]
    local text = file and text_of(file) or ""
    options.swapfile, options.readonly, options.modifiable = false, false, true
    vim.b.grepo_lines = vim.split((text:gsub("\n$", "")), "\n")
    -- Or the quickfix list would move its lines down, as if these had been inserted above them.
    vim.cmd("lockmarks call setline(1, remove(b:, 'grepo_lines'))")
    options.modified, options.readonly, options.modifiable = false, true, false
    options.filetype = file and vim.filetype.match({ filename = file.path, buf = event.buf }) or ""
  end,
})

return M
