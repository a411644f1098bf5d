# Generated from bridge/contract by `python -m bridge.ros.generate`. Do not edit.

float64[] centre
# Along the axes.
float64[] size
# Three unit vectors. The last pointed up as the object lay.
geometry_msgs/Point[] axes
