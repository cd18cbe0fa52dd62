from glob import glob

from setuptools import find_packages, setup

setup(
    name="vpr_ros",
    version="0.2.0",
    description="Visual route localization for ROS 2",
    license="Apache-2.0",
    packages=find_packages(include=["vpr_ros*"]),
    package_data={"vpr_ros": ["py.typed", "descriptors/*.npz", "tracking/*.json"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/vpr_ros"]),
        ("share/vpr_ros", ["package.xml"]),
        ("share/vpr_ros/launch", glob("launch/*.launch.py")),
        ("share/vpr_ros/config", glob("config/*")),
    ],
    python_requires=">=3.10",
    install_requires=[
        *("matplotlib", "numpy>=1.21", "opencv-python-headless>=4.5", "rich", "rosbags>=0.11"),
        *("scikit-learn", "scipy>=1.8"),
    ],
    extras_require={
        "deep": ["huggingface_hub", "onnx!=1.19.0", "onnxruntime", "safetensors"],
        "test": ["hypothesis", "pytest", "pyyaml"],
    },
    entry_points={
        "console_scripts": [
            "vpr = vpr_ros.cli.main:main",
            "localization_node = vpr_ros.ros.main:localization_node",
            "mapping_node = vpr_ros.ros.main:mapping_node",
        ]
    },
)
