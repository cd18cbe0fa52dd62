# Every parameter of mapping_node at its default. docs/nodes.md says what each does.
/**:
  ros__parameters:
    map: ""
    append: false
    autostart: true
    base_frame_id: "base_link"
    cameras: ["image"]
    descriptor: ""
    global_frame_id: "map"
    ignore: ""
    odom_frame_id: "odom"
    overwrite: false
    pictures: true
    poses: ""
    provider: "cpu"
    route: ""
    slop: 0.1
    threads: 1
    weights: ""
