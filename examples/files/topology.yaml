- topology: fabric
  cluster_default: true
  tree:
    switches:
      - switch: spine
        children: leaf[1-2]
      - switch: leaf1
        nodes: gpu[1-4]
      - switch: leaf2
        nodes: gpu[5-8]
