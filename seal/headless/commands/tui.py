from seal.headless.options import OutcomesDir, ResultsDir


def command(outcomes_dir: OutcomesDir = None, results_dir: ResultsDir = None) -> int:
    """Open the dashboard: services, promises, the fix loop, quarantines, reviews and checks.

    It follows every run of the project, whoever starts it. Press ? for the keys.

    \b
    Examples:
      seal tui
      seal tui --results-dir ~/Downloads/results  look at a CI artifact; nothing is run or recorded
    """
    from seal.headless.dashboard import show_dashboard

    return show_dashboard(outcomes_dir, results_dir)
