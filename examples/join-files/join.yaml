# Joins two delimited files into a third. Everything particular to them is in join.properties:
#   graphfarm run examples/join-files/join.yaml --parameters examples/join-files/join.properties
apiVersion: graphfarm.dev/v1alpha1
kind: Graph
metadata: {name: join-files}
spec:
  volume: {claimName: data}
  parameters:
    - {name: left_path}
    - {name: left_delimiter}
    - {name: left_key}
    - {name: right_path}
    - {name: right_delimiter}
    - {name: right_key}
    - {name: join_type, default: inner}
    - {name: out_path}
    - {name: out_delimiter, default: ","}
  nodes:
    - name: left
      read: {path: "${left_path}", delimiter: "${left_delimiter}"}
    - name: right
      read: {path: "${right_path}", delimiter: "${right_delimiter}"}
    - name: joined
      from: [left, right]
      join:
        keys: ["${left_key} = ${right_key}"]
        type: ${join_type}
    - name: save
      from: [joined]
      write: {path: "${out_path}", delimiter: "${out_delimiter}"}
