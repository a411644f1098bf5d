# Generated from bridge/contract by `python -m bridge.ros.generate`. Do not edit.

# Give it to grasp as point.
string id
# Of the tool point.
float64[] position
float64[] approach
float64[] jaw
# The object's, between the pads.
float64 width
# 0 is a perfect hold, and about 1 a doubtful one.
float64 cost
