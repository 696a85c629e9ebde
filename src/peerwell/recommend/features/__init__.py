"""For each task: which candidates to consider at a moment, and what is known of each.

No feature reads another member's private ties except as a count of their activity.
"""
