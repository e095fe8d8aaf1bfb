from seal.headless import output


def command() -> int:
    """Print where ext://seal is, for a Tiltfile to register it.

    \b
    Example, at the top of the root Tiltfile:
      v1alpha1.extension_repo(name='seal', url=str(local('seal extension-url', quiet=True, echo_off=True)).strip())
      v1alpha1.extension(name='seal', repo_name='seal')
    """
    from seal.engine.tilt.extension import extension_url

    output.say(extension_url())
    return 0
