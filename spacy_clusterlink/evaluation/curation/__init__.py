"""Sum up predictions by cluster, and propose the unlinked clusters as new entities."""
