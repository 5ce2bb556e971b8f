"""Whether the data is good enough: what train covers, and what test can prove."""
