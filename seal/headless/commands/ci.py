import typer

from seal.common.errors import FindingsError, SealError
from seal.headless import output
from seal.headless.options import take_credentials_env


def command(ctx: typer.Context) -> int:
    """The gate: checks, credentials, `tilt ci`, and every promise.

    It exits 0 only if this very run saw every translated, unquarantined promise pass. Seal's one flag is
    --credentials_env ENV, before any `--`. Everything else goes to Tilt as it is.

    \b
    Examples:
      seal ci
      seal ci -- --build_type test                      also run each service's own tests
      seal ci -- --k8s_overlay prod --build_type runtime
      seal ci -- --publish_images --run_outcomes false  build and push; no verdict
      SEAL_SHARD=2/3 seal ci                            one share; see `seal outcomes merge`
    """
    from seal.engine.project import find_project
    from seal.engine.runs.ci import run_ci
    from seal.headless.commands.check import show_findings
    from seal.headless.progress import Progress
    from seal.headless.reports import github
    from seal.headless.rounds import conclude

    credentials_env, arguments = take_credentials_env(ctx.args)
    project = find_project(needs_tilt=True)
    try:
        gate = run_ci(project, arguments, credentials_env, Progress(plain=True, prefix="seal: "))
    except SealError as error:
        github.publish_error(error)
        if not isinstance(error, FindingsError):
            raise
        show_findings(error.findings)
        message = f"The gate did not start: {len(error.findings)} finding(s)."
        raise SealError("config", message, "Put them right; `seal check` runs the same rules.") from None
    if gate.report is None:
        output.say(f"Everything is ready. This is no verdict on the promises: {gate.unjudged}.")
        return 0
    github.publish(gate.tree, gate.report)
    output.say()
    return conclude(gate.tree, gate.report, as_json=False, was_round=gate.report.scope == "round")
