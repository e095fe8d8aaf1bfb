from seal.headless import output
from seal.headless.history import HistoryDocument, history_document, show_history
from seal.headless.options import AsJson, OutcomesDir, Slug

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
    from seal.engine.project import find_project
    from seal.engine.tree.model import read_tree
    from seal.engine.tree.selection import find_outcome

    project = find_project(outcomes_dir=outcomes_dir)
    outcome = find_outcome(read_tree(project), slug)
    history = read_history(project, outcome.slug)
    if as_json:
        return output.emit(history_document(history))
    show_history(history, outcome.headline)
    return 0
