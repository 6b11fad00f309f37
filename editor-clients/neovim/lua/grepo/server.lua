-- The one `grepo lsp` process, which serves every project and sees every Python buffer.
local lenses = require("grepo.lenses")
local messages = require("grepo.messages")
local output = require("grepo.output")
local project = require("grepo.project")
local settings = require("grepo.settings")

local M = {}

local latest -- The id of the client that was started last.
local when_ready = {} -- What waits for its handshake.

--- The client, while its process lives.
function M.client()
  local client = latest and vim.lsp.get_client_by_id(latest)
  return client and not client:is_stopped() and client or nil
end

local function is_python(buffer)
  return vim.api.nvim_buf_is_loaded(buffer)
    and vim.bo[buffer].filetype == "python"
    and project.file(buffer) ~= nil
end

local function on_init()
  local waiting = when_ready
  when_ready = {}
  for _, callback in ipairs(waiting) do
    callback()
  end
end

local function on_exit(code, signal, id)
  local replaced = id ~= latest
  local interrupted = not replaced and require("grepo.search").abandon("failed")
  if not replaced and vim.v.exiting == vim.NIL and (interrupted or code ~= 0 or signal ~= 0) then
    messages.fail("the server stopped. The next search starts it again")
  end
end

local function start(cmd, root)
  local chosen = settings.current
  when_ready = {}
  latest = vim.lsp.start({
    name = "grepo",
    cmd = cmd,
    root_dir = root,
    init_options = {
      codeLens = chosen.code_lens ~= false,
      hover = chosen.hover ~= false,
      diagnostics = chosen.diagnostics ~= false,
      codeAction = chosen.code_action ~= false,
    },
    capabilities = lenses.capabilities,
    handlers = vim.tbl_extend("error", lenses.handlers or {}, {
      ["window/logMessage"] = output.append,
    }),
    commands = {
      ["grepo.localizeIssue"] = function(action)
        require("grepo.search").localize(action.arguments[1].issue)
      end,
    },
    on_attach = lenses.show,
    on_init = vim.schedule_wrap(on_init), -- Once the buffers have been sent.
    on_exit = vim.schedule_wrap(on_exit),
  }, {
    attach = false,
    reuse_client = function()
      return false
    end,
  })
  for _, buffer in ipairs(latest and vim.api.nvim_list_bufs() or {}) do
    M.offer(buffer)
  end
  return M.client()
end

local function add_folder(client, root)
  local folder = { uri = vim.uri_from_fname(root), name = root }
  for _, known in ipairs(client.workspace_folders) do
    if known.uri == folder.uri then
      return
    end
  end
  table.insert(client.workspace_folders, folder)
  client:notify(
    "workspace/didChangeWorkspaceFolders",
    { event = { added = { folder }, removed = {} } }
  )
end

--- Only once: after a crash, it takes a search to start the server again.
local function autostart(buffer)
  local cmd = not latest and settings.current.autostart and is_python(buffer) and settings.command()
  if cmd then
    start(cmd, project.root(buffer))
  end
end

--- Lets the server see a buffer, if that is a Python file.
function M.offer(buffer)
  if not M.client() then
    vim.schedule(function() -- A plugin manager may be yet to call setup().
      autostart(buffer)
    end)
  elseif is_python(buffer) then
    vim.lsp.buf_attach_client(buffer, latest)
  end
end

--- Calls back with a client that serves `root`. False, after a message, if none can be started.
function M.connect(root, callback)
  local client = M.client()
  if not client then
    local cmd, problem = settings.command()
    client = cmd and start(cmd, root)
    if not client then
      messages.fail(problem or "the server did not start: see :checkhealth grepo")
      return false
    end
  end
  table.insert(when_ready, function()
    add_folder(client, root)
    callback(client)
  end)
  if client.initialized then
    on_init()
  end
  return true
end

return M
