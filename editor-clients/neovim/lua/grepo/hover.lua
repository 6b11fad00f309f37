-- Neovim gives K to any server with hovers. Ours has them only on suspects, so it shares the key.
local M = {}

local NEOVIMS_OWN = "vim.lsp.buf.hover()"

local function hover_or_keyword()
  local clients = vim.lsp.get_clients({ bufnr = 0, method = "textDocument/hover" })
  local function keyword()
    vim.api.nvim_feedkeys("K", "n", false)
  end
  if #clients == 0 then
    return keyword()
  elseif #clients > 1 or clients[1].name ~= "grepo" then
    return vim.lsp.buf.hover()
  end
  local function place()
    return vim.lsp.util.make_position_params(0, clients[1].offset_encoding)
  end
  local asked = place()
  clients[1]:request("textDocument/hover", asked, function(_, found)
    if vim.fn.mode() == "n" and vim.deep_equal(place(), asked) then
      (found and vim.lsp.buf.hover or keyword)()
    end
  end, 0)
end

--- A mapping of the user's own is left as it is.
function M.share_key(buffer)
  for _, mapping in ipairs(vim.api.nvim_buf_get_keymap(buffer, "n")) do
    if mapping.lhs == "K" and mapping.desc == NEOVIMS_OWN then
      local options = { buffer = buffer, desc = "Hover, or else look up the keyword" }
      vim.keymap.set("n", "K", hover_or_keyword, options)
    end
  end
end

return M
