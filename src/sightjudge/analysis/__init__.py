"""How far to trust a judge: agreement, audits, calibration, leaderboards and benchmarks."""
