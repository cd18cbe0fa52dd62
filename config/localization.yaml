# Every parameter of localization_node at its default. docs/nodes.md says what each does.
/**:
  ros__parameters:
    map: ""
    allow_reverse: false
    autostart: true
    base_frame_id: "base_link"
    cameras: ["image"]
    coast_distance: 3.0
    detect_freeze: true
    global_frame_id: "map"
    ignore: ""
    learn: false
    odom_frame_id: "odom"
    odometry: "odom"
    provider: "cpu"
    slop: 0.1
    tf_broadcast: false
    threads: 1
    timeout: 1.0
    transform_tolerance: 0.5
    weights: ""
