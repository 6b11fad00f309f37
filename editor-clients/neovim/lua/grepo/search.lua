-- A search, from its request to its quickfix list. A new one replaces the one that is running.
local arguments = require("grepo.arguments")
local messages = require("grepo.messages")
local project = require("grepo.project")
local quickfix = require("grepo.quickfix")
local server = require("grepo.server")
local settings = require("grepo.settings")

local M = {}

local SUSPECTS_WITH_TESTS = 3

local running -- {client, command, request: the id of the one that it waits for, options, listed}
local latest -- {issue, options}, unless the last search was a run.

vim.api.nvim_create_autocmd("LspProgress", {
  group = vim.api.nvim_create_augroup("grepo.progress", {}),
  pattern = "report",
  callback = function(event)
    if running and running.client and running.client.id == event.data.client_id then
      messages.progress(event.data.params.value.message .. " (:GrepoCancel stops it)")
    end
  end,
})

--- A log may have bytes that are not UTF-8, and JSON cannot carry them.
local function valid_utf8(text)
  return (
    text:gsub("[\128-\255][\128-\191]*", function(bytes)
      local code = vim.fn.char2nr(bytes)
      local is_character = code < 0xD800 or (code > 0xDFFF and code <= 0x10FFFF)
      return is_character and vim.fn.nr2char(code) == bytes and bytes or "?"
    end)
  )
end

--- The server's reply, within a coroutine. That never goes on after an error or a cancellation.
local function ask(search, command, argument)
  local thread = coroutine.running()
  local params = { command = command, arguments = { argument } }
  local _, request = search.client:request(
    "workspace/executeCommand",
    params,
    function(failure, reply)
      if running ~= search then
        return
      end
      search.request = nil
      if failure then
        M.abandon("failed")
        messages.fail(failure.message)
      else
        assert(coroutine.resume(thread, reply ~= vim.NIL and reply or nil))
      end
    end
  )
  search.request = request
  return coroutine.yield()
end

local function run(search, request, on_found)
  local found = ask(search, search.command, request)
  if on_found then
    on_found(found)
  end
  local list = quickfix.show(found, request, search.options)
  search.listed = true

  local count, folder = #found.results, vim.fs.basename(vim.uri_to_fname(found.root))
  local summary = ("%d suspect%s in %s"):format(count, count == 1 and "" or "s", folder)
  messages.tell(arguments.reworded(table.concat({ summary, unpack(found.notes) }, "; ")))

  list.add_tests(found.tests)
  if #found.tests == 0 then
    for _, result in ipairs(vim.list_slice(found.results, 1, SUSPECTS_WITH_TESTS)) do
      local suspect = { root = found.root, path = result.path, name = result.name }
      suspect.at = request.at and found.commit
      list.add_tests(ask(search, "grepo.describeSuspect", suspect).tests, result)
    end
  end
  running = nil
end

--- Drops the running search. True if its suspects were yet to be listed.
--- `how` it ended is for when nothing takes its place, and the list before it stays in view.
function M.abandon(how)
  local search = running
  running = nil
  if search and search.request and not search.client:is_stopped() then
    search.client:cancel_request(search.request)
  end
  local is_unanswered = search ~= nil and not search.listed
  if is_unanswered and how then
    quickfix.mark_as_earlier(how)
  end
  return is_unanswered
end

--- Sends a command whose reply is a ranking. `own` has its arguments besides the user's `options`.
function M.start(command, root, own, options, on_found)
  local chosen = settings.current
  local request = vim.tbl_extend("keep", own, options or {}, {
    top = chosen.top,
    include_tests = chosen.include_tests,
    exclude = chosen.exclude,
    precise = chosen.precise,
  })
  request.issue = request.issue and valid_utf8(request.issue)
  request.at = request.at ~= "" and request.at or nil
  request.under = request.under
    and vim.tbl_map(function(path)
      return project.typed_path(path, root)
    end, request.under)

  M.abandon()
  local search = { command = command, options = options or {} }
  running = search
  local again = vim.tbl_extend("force", search.options, { repo = root })
  latest = own.repo and { issue = own.issue, options = again }
  local doing = request.file and "Running the code" or "Localizing the issue"
  messages.progress(doing .. " (:GrepoCancel stops it)")
  local started = server.connect(root, function(client)
    if running == search then
      search.client = client
      coroutine.wrap(run)(search, request, on_found)
    end
  end)
  if not started then
    M.abandon("failed")
  end
end

--- `options` has those of the command grepo.localizeIssue. `on_found` gets its reply.
function M.localize(issue, options, on_found)
  if not issue:find("%S") then
    return messages.fail("the issue is empty: give its text, a link or #123")
  end
  local repo = options and options.repo
  local root = repo and vim.fs.abspath(vim.fs.normalize(repo)) or project.root(0)
  if vim.fn.isdirectory(root) == 0 then
    quickfix.mark_as_earlier("failed")
    return messages.fail(root .. " is not a folder: name the repository's folder")
  end
  local own = { issue = issue, repo = vim.uri_from_fname(root) }
  M.start("grepo.localizeIssue", root, own, options, on_found)
end

--- The last search again, with the commits that may have broken it. A run is not repeated.
function M.commits()
  if not latest then
    return messages.fail("no issue was searched last: use :GrepoLocalize, or --commits with a run")
  end
  M.localize(latest.issue, vim.tbl_extend("force", latest.options, { commits = true }))
end

function M.cancel()
  messages.tell(M.abandon("was cancelled") and "cancelled" or "no search is running")
end

function M.clear()
  M.abandon()
  quickfix.clear()
  local client = server.client()
  if client and client.initialized then
    client:exec_cmd({ title = "Clear", command = "grepo.clearSuspects" })
  end
end

return M
