def test_an_array_of_issues_is_refused(agent_for, shop):
    issues = '[{"title": "It fails"}, {"title": "It hangs"}]'

    refusal = agent_for(shop.path).refusal("localize_bug", issue=issues)

    assert refusal.endswith("this JSON holds 2 issues: give one at a time")
