"""From tracks to triggers: the paper's section 4.2, with the scene as a further prior, and the added categories."""
