# A physical cell. Copy this file, fill in the address and the serial numbers, and run: armbridge doctor --cell FILE
#
# Numbers are in metres, radians, kilograms, seconds and newtons, unless you write a unit: 155 mm, 90 deg, 900 g, 20%.
# Positions are in base_link: z is up from the arm's foot. On an upright arm, x and y are opposite to the pendant's.
# Only `robot.address` and `cameras` are required. Other values shown here are the defaults, apart from the boxes.
version: 1

robot:
  address:  # the controller's IP address. There is no default, so that a copied file never moves someone else's arm.
  timeout: 0.25  # silence after which the controller's watchdog stops the arm, and the bridge reports a lost link
  model:  # ur3e, ur5e or ur10e. The controller says which it is; if you name one here, any other is refused.
  mounting: upright  # or wall (its foot faces +x), ceiling, or roll, pitch and yaw. base_link stays level.
  kinematics:  # a file from ur_calibration. It is compared with the controller's, and used if port 30001 is closed.

cameras:
  # `armbridge doctor` lists the serial numbers. A pose is a guess, good to a few centimetres, for use until calibration.
  left:
    serial: "000000000001"
    mount: base  # it stands still
    pose: {position: [1.0, 0.42, 0.68], look_at: [0.48, 0.02, 0.15]}
    resolution: [640, 480]  # of colour. [848, 480] shows a D435's whole width.
    depth_resolution:  # default: 848 x 480 if the camera offers it, else that of colour
    camera_info:  # a ROS camera_info file for the colour lens, to use in place of the device's own calibration
    fps: 30  # 15 if the cameras share one USB controller
  right:
    serial: "000000000002"
    mount: base
    pose:
      position: [1.0, -0.42, 0.68]  # of the colour lens
      look_at: [0.48, -0.02, 0.15]  # any point that appears in the middle of the image
      up: [0, 0, 1]  # roughly towards the top of the image
      position_sigma: 0.02  # how good the guess is
      rotation_sigma: 0.035
  wrist:
    serial: "000000000003"
    mount: flange  # it moves with the tool, and its pose is in the flange frame, where z points along the fingers
    pose: {position: [0, -0.07, 0.045], look_at: [0, 0, 0.54], up: [0, -1, 0]}

# What `armbridge calibrate` wrote, relative to this file. It replaces the camera poses, the table and the tool point.
calibration:

limits:
  speed: 0.2  # a fraction of the three limits below. Raise it once the first runs have gone well.
  joint_speed: 180 deg/s
  joint_acceleration: 10
  tool_speed: 1.0
  force: 30  # unexpected force that stops a move
  torque: 3  # and unexpected torque
  contact_force: 150  # the most that a move may be asked to press with. The force sensor's range caps both forces.

workspace:  # the tool point stays inside this box. Left empty, it suits the arm, its mounting and the table.
  low:  # [-0.6, -0.9, -0.1] for a UR5e that stands on the table
  high:  # [1.0, 0.9, 1.1]

table:
  height: 0.0  # negative if the arm stands on a plate or a pedestal, or hangs above the table

keep_out:  # no part of the arm, or of what it holds, enters these
  - {name: operator, centre: [-0.9, 0, 0.6], size: [0.6, 2.0, 1.6]}

fixtures:  # solid things, whether or not a camera sees them
  - {name: left camera post, centre: [1.05, 0.46, 0.37], size: [0.1, 0.1, 0.74], yaw: 45 deg}
  - {name: right camera post, centre: [1.05, -0.46, 0.37], size: [0.1, 0.1, 0.74], yaw: -45 deg}

attachments: []  # boxes fixed to the gripper, such as a calibration board, in the flange frame

tool:
  point: [0, 0, 0.155]  # between the pads, in the flange frame
  yaw: 0  # with none, the fingers close along the flange's x axis
  mass: 1.0  # of the gripper, its coupling and the wrist camera. The pendant's payload wizard measures it.
  centre_of_gravity: [0, 0, 0.06]
  radius: 0.045  # of an adapter that holds the gripper further out, or of a fixed tool

gripper:
  model: 2F-85  # or none, for a fixed tool such as a probe, which ends at the tool point
  address:  # only if its socket is not on the arm's controller
  open_count: 3  # what its position register reads when fully open
  closed_count: 230  # and when fully closed

# Plug-ins that find an object's points, and grasps on it. See docs/objects.md.
segmenter: geometric
grasp_sampler: antipodal

frame_prefix: ""  # put before the name of each frame and joint in ROS
