"""A ROS 2 node: pictures on `image` in, a pose for each gaze on `gaze` out.

It has not run under ROS. The two conversions need no ROS and are tested.

python examples/ros2_gaze.py --ros-args -r image:=/cam/image_raw -r camera_info:=/cam/camera_info
"""

from typing import Any

import numpy as np

from gazesdk import Camera, Estimator, Gaze, Tracker


def camera_from_info(info: Any) -> Camera:
    """From a sensor_msgs/CameraInfo. An uncalibrated camera sends zeros."""
    if not info.k[0]:
        return Camera()
    fisheye = info.distortion_model == "equidistant"
    return Camera(info.k, info.d, size_px=(info.width, info.height), fisheye=fisheye)


def fill_pose(pose: Any, gaze: Gaze) -> Any:
    """Set a geometry_msgs/Pose, in metres, whose x axis is the gaze: RViz draws it as an arrow."""
    pose.position.x, pose.position.y, pose.position.z = (gaze.origin_mm / 1000).tolist()
    x, y, z = gaze.direction.tolist()
    # The shortest turn from the x axis; a gaze straight along -x takes half a turn about z.
    turn = np.array([0, -z, y, 1 + x] if x > -1 + 1e-12 else [0, 0, 1.0, 0])
    to = pose.orientation
    to.x, to.y, to.z, to.w = (turn / np.linalg.norm(turn)).tolist()
    return pose


def main() -> None:
    import rclpy
    from cv_bridge import CvBridge
    from geometry_msgs.msg import Pose, PoseArray
    from rclpy.qos import QoSProfile, ReliabilityPolicy
    from sensor_msgs.msg import CameraInfo, Image

    rclpy.init()
    node, bridge, estimator = rclpy.create_node("gaze"), CvBridge(), Estimator()
    publisher = node.create_publisher(PoseArray, "gaze", 1)
    tracker: Tracker | None = None

    def on_info(info: CameraInfo) -> None:
        nonlocal tracker
        tracker = tracker or estimator.tracker(camera=camera_from_info(info))

    def on_image(image: Image) -> None:
        if tracker is None:
            return
        time_s = image.header.stamp.sec + image.header.stamp.nanosec / 1e9
        faces = tracker.update(bridge.imgmsg_to_cv2(image, "bgr8"), time_s)
        poses = [fill_pose(Pose(), face.gaze) for face in faces if face.gaze]
        publisher.publish(PoseArray(header=image.header, poses=poses))

    newest_only = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
    node.create_subscription(CameraInfo, "camera_info", on_info, newest_only)
    node.create_subscription(Image, "image", on_image, newest_only)
    with estimator:
        rclpy.spin(node)


if __name__ == "__main__":
    main()
