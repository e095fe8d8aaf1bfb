import pytest

from seal.common.errors import SealError
from seal.engine.tilt.flags import parse_flags, refuse_misplaced_flags, resource_names


@pytest.mark.parametrize(
    ("words", "field", "value", "shape"),
    [
        ("--k8s_overlay stag", "k8s_overlay", "stag", "string"),
        ("--k8s_overlay=a --k8s_overlay=b", "k8s_overlay", "b", "string"),
        ("--run_outcomes False", "run_outcomes", False, "string"),
        ("--publish_images api", "publish_images", True, "bool"),
        ("--publish_images false", "publish_images", False, "string"),
        ("--record_outcome_video_on_failure=false", "record_outcome_video_on_failure", False, "string"),
        (
            "--allowed_k8s_contexts a,b --allowed_k8s_contexts c",
            "allowed_k8s_contexts",
            ["a", "b", "c"],
            "string_list",
        ),
    ],
)
def test_a_flag_is_read_and_declared_to_tilt_as_it_was_written(words, field, value, shape):
    flags = parse_flags(["--colour", "red", *words.split()])
    assert (getattr(flags, field), flags.given) == (value, {field: shape})


def test_arguments_win_over_tilt_config():
    flags = parse_flags(
        ["--k8s_overlay", "dev"], {"k8s_overlay": "prod", "publish_images": True, "colour": "red"}
    )
    assert (flags.k8s_overlay, flags.publish_images) == ("dev", True)


@pytest.mark.parametrize(
    "words", ["--run_outcomes", "--run_outcomes no", "--build_type prod", "--k8s_overlay="]
)
def test_a_bad_value_names_its_flag(words):
    with pytest.raises(SealError, match=words.partition("=")[0].split()[0]):
        parse_flags(words.split())


def test_a_flag_before_the_dashes_is_sent_after_them():
    refuse_misplaced_flags(["--port=1", "--", "--build_type", "test"])
    with pytest.raises(SealError, match="--build_type=test is a flag of the Tiltfile"):
        refuse_misplaced_flags(["--build_type=test"])


@pytest.mark.parametrize(
    ("command_line", "names"),
    [("--port 1 web", ["web"]), ("--stream web --port=1 db -- api", ["web", "db"]), ("-f dev/Tiltfile", [])],
)
def test_resource_names_are_told_from_the_values_of_flags(command_line, names):
    assert resource_names(command_line.split()) == names
