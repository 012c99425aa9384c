"""The paper's claims, each judged from the curves by a stated criterion."""
