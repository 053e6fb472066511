"""Power, heat, cost and GPU figures: pure models, and what they give for a schedule."""
