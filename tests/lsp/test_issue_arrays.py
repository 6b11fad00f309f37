def test_an_array_of_issues_is_refused(editor):
    issues = '[{"title": "It fails"}, {"title": "It hangs"}]'

    refusal = editor.refusal("localizeIssue", {"issue": issues})

    assert refusal == (-32602, "this JSON holds 2 issues: give one at a time")
