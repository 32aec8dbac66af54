"""The importer's own graph, whose nodes are calls of ingot's ops."""
