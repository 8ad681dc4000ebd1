"""The editable graph and the passes."""
