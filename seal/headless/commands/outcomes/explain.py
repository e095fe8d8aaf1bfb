from seal.headless import output
from seal.headless.explanations import ExplanationDocument, explanation_document, show_explanation
from seal.headless.options import AsJson, OutcomesDir, ResultsDir, Slug, open_tree

Document = ExplanationDocument


def command(
    slug: Slug, outcomes_dir: OutcomesDir = None, results_dir: ResultsDir = None, as_json: AsJson = False
) -> int:
    """Say why a promise has its verdict, in one packet of about 8 KB.

    It holds the promise, the assertion that failed, what the services and the page reported meanwhile, and
    the lines of the checkout that those name. It runs nothing, and exits 0 whatever the verdict.

    \b
    Examples:
      seal outcomes explain api/items/deleting-is-permanent
      seal outcomes explain api/items/deleting-is-permanent --results-dir ~/Downloads/tests-results
    """
    from seal.engine.explain.evidence import require_results
    from seal.engine.explain.explainer import explain
    from seal.engine.tree.selection import find_outcome

    tree = open_tree(outcomes_dir, results_dir)
    if results_dir:
        require_results(tree.project)
    explanation = explain(tree, find_outcome(tree, slug))
    if as_json:
        return output.emit(explanation_document(tree, explanation))
    show_explanation(explanation)
    return 0
