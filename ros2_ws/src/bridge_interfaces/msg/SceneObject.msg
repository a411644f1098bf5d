# Generated from bridge/contract by `python -m bridge.ros.generate`. Do not edit.

# Stands wherever a mark's id does, for the middle of the top.
string id
# The middle of the box, in base_link.
float64[] centre
# Metres along the axes: length, width and height.
float64[] size
# Three unit vectors in base_link: along, across and up.
geometry_msgs/Point[] axes
# The middle of the box's top.
float64[] top
# The colour that most of it has.
string colour
# A pixel well inside its outline, for each camera that sees it. As JSON.
string pixel
# From find: how well it fits the words, 0 to 1.
float64 score
bool has_score
