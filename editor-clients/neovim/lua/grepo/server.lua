-- The one `grepo lsp` process, which serves every project and sees the buffers of their files.
local hover = require("grepo.hover")
local lenses = require("grepo.lenses")
local messages = require("grepo.messages")
local output = require("grepo.output")
local project = require("grepo.project")
local settings = require("grepo.settings")

local M = {}

local MOST_BYTES = 4 * 1024 * 1024 -- The server reads no more of a file.

local latest -- The id of the client that was started last.
local when_ready = {} -- What waits for its handshake.

--- The client, while its process lives.
function M.client()
  local client = latest and vim.lsp.get_client_by_id(latest)
  return client and not client:is_stopped() and client or nil
end

--- The buffer's file, unless it is one that no search reads.
local function readable_file(buffer)
  local file = vim.api.nvim_buf_is_loaded(buffer) and project.file(buffer)
  return file
    and not file:match("[/\\]%.git[/\\]")
    and vim.api.nvim_buf_get_offset(buffer, vim.api.nvim_buf_line_count(buffer)) <= MOST_BYTES
    and file
end

local function attach(client, buffer)
  local file = not client.attached_buffers[buffer] and readable_file(buffer)
  local function holds(folder)
    return vim.fs.relpath(folder.name, file)
  end
  if file and (project.around(file) or vim.iter(client.workspace_folders):any(holds)) then
    vim.lsp.buf_attach_client(buffer, client.id)
  end
end

local function attach_all(client)
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    attach(client, buffer)
  end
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
    on_attach = function(client, buffer)
      lenses.show(client, buffer)
      hover.share_key(buffer)
    end,
    on_init = vim.schedule_wrap(on_init), -- Once the buffers have been sent.
    on_exit = vim.schedule_wrap(on_exit),
  }, {
    attach = false,
    reuse_client = function()
      return false
    end,
  })
  local client = M.client()
  if client then
    attach_all(client)
  end
  return client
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
  local file = not latest and settings.current.autostart and readable_file(buffer)
  local root = file and project.is_code(buffer) and project.of_file(file)
  local cmd = root and root ~= vim.uv.os_homedir() and settings.command()
  if cmd then
    start(cmd, project.root(buffer))
  end
end

--- Lets the server see a buffer, if that is a project's file.
function M.offer(buffer)
  -- A plugin manager may be yet to call setup(), and :vimgrep drops most buffers that it reads.
  vim.schedule(function()
    local client = M.client()
    if client then
      attach(client, buffer)
    else
      autostart(buffer)
    end
  end)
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
    attach_all(client)
    callback(client)
  end)
  if client.initialized then
    on_init()
  end
  return true
end

return M
