# Generated from bridge/contract by `python -m bridge.ros.generate`. Do not edit.

# Joint angles from the base outwards, in radians.
float64[] joints
# The tool point, between the fingertip pads.
float64[] position
# Where the fingers point.
float64[] approach
# The line that the fingers close along.
float64[] jaw
# The gap between the pads, in metres.
float64 gripper_width
# Force (N) and torque (N m) on the tool, at the flange, in base_link's axes. The gripper's own weight is taken
# out; a held object's is not. A newton or two is the sensor's bias.
float64[] wrench
# The fingers closed on something and still press on it, by the gripper's word alone.
bool gripping
