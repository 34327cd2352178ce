"""The Ray Serve application, the stream loop, the Parquet sink and the Ray Data job."""
