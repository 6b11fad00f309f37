"""Everything that a client can ask, in both protocols and over both transports."""

import pytest

PROTOCOLS = {"auto": "2026-07-28", "legacy": "2025-11-25"}


@pytest.fixture(scope="module")
def server(grepo, http_server, tmp_path_factory):
    command = [grepo.path, "mcp", "--repo", tmp_path_factory.getbasetemp()]
    with http_server(command, tmp_path_factory.mktemp("data")) as server:
        yield server
        server.terminate()
        server.communicate(timeout=300)


@pytest.mark.parametrize("mode", PROTOCOLS)
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_a_whole_session(connected, grepo, server, shop, crash, tmp_path, transport, mode):
    command = [grepo.path, "mcp", "--repo", tmp_path, "--repo", shop.path]
    repo, reports = str(shop.path), []

    with connected(server if transport == "http" else command, mode) as agent:
        tools = agent.ask("list_tools").tools
        (prompt,) = agent.ask("list_prompts").prompts
        (message,) = agent.ask("get_prompt", prompt.name, {"issue": crash}).messages
        before = agent.call("index_status", repo=repo)
        refusal = agent.refusal("localize_bug", issue="", repo=repo)
        found = agent.call("localize_bug", issue=crash, repo=repo, reports=reports)
        symbol = agent.call("inspect_symbol", symbol="unit_price", repo=repo)
        after = agent.call("index_status", repo=repo)
        protocol, instructions = agent.client.protocol_version, agent.client.instructions

    assert protocol == PROTOCOLS[mode]
    assert "`queries`" in instructions
    assert "`entities`" in instructions
    assert [
        (
            tool.name,
            tool.input_schema.get("required"),
            tool.annotations.read_only_hint,
            tool.annotations.open_world_hint,
        )
        for tool in tools
    ] == [
        ("localize_bug", None, True, True),
        ("inspect_symbol", ["symbol"], True, False),
        ("index_status", None, True, False),
    ]
    assert [list(tool.output_schema["properties"]) for tool in tools] == [
        list(found),
        [*symbol, "others"],
        list(after),
    ]
    assert crash in message.content.text
    assert refusal == "the issue is empty: give its title and text"
    assert reports[0] == (0, None, "Listing files")
    assert found["results"][0]["name"] == "unit_price"
    assert [test["name"] for test in symbol["tests"]] == ["test_unit_price"]
    assert (before["state"], after["state"]) == ("empty", "current")
