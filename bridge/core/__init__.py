"""What tools work with: what was sensed, the planning scene, and the executor that alone commands the robot."""
