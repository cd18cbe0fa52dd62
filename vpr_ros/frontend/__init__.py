"""From camera images to queries: masks, preprocessing, time, and the selection of keyframes and views."""
