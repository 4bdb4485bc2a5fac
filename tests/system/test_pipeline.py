"""What happens to all analyses together when the system refuses memory."""
import resource

ADDRESS_SPACE = 250 << 20


def test_the_profile_is_written_when_allocation_really_fails(work):
    count = 600000
    (work.path / "sparse.lackey").write_text("".join(
        f"I  {0x401000 + 4 * (i % 50):x},4\n L {i * 81920:x},8\n" for i in range(count)))
    result = work.sonde(
        "analyze", "--all", "--memory-limit", "100G", "-o", work.profile, "sparse.lackey",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE,) * 2))
    assert result.returncode == 0 and "cut short" in result.stderr, result.stderr
    report = work.report("--by", "totals")
    assert report["totals"]["loads"] == count
    (footprint,) = report.rows("analyses", name="footprint")
    assert footprint["cut_short"] and 0 < footprint["end"] < count
