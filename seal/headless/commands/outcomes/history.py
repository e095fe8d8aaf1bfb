from seal.headless import output
from seal.headless.history import HistoryDocument, history_document, show_history
from seal.headless.options import AsJson, OutcomesDir, Slug, open_outcome

Document = HistoryDocument


def command(slug: Slug, outcomes_dir: OutcomesDir = None, as_json: AsJson = False) -> int:
    """Show one promise's verdicts and durations over time, and why each flip happened.

    A flip's cause is the application, the test, or neither, which is the flaky kind.

    \b
    Examples:
      seal outcomes history ui/todo-list/an-item-survives-a-reload
      seal outcomes history api/items/deleting-is-permanent --json
    """
    from seal.engine.history.timeline import read_history

    tree, outcome = open_outcome(slug, outcomes_dir)
    history = read_history(tree.project, outcome.slug)
    if as_json:
        return output.emit(history_document(history))
    show_history(history, outcome.headline)
    return 0
