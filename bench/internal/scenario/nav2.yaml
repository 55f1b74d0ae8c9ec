# The same seven acts and the same 32 turns, offered in two ways. The tools of "generated" are what toolhoist tools makes of
# fixtures/ros/rover_msgs, whose goals have the shapes of Nav2's. Those of "shaped" were designed for a model. The turns are
# model-written and model-labelled, and each is in the same half of both surfaces.
version: 1
name: nav2
scoring: strict
temperature: 0.1
max_tokens: 512
surfaces:
  - name: generated
    persona: &persona >
      You are a wheeled rover on a flat floor, where z is always 0. To act, call the one tool that fits. If no tool fits, or
      a value is missing, answer in one short sentence.
    tools:
      - name: back_up
        description: Drive straight backwards.
        parameters:
          type: object
          properties:
            target:
              type: object
              description: x is the distance in metres; y and z are 0
              properties: &point
                x: {type: number}
                y: {type: number}
                z: {type: number}
              required: [x, y, z]
              additionalProperties: false
            speed: {type: number, description: In metres a second}
            time_allowance: &time_allowance
              type: object
              description: When to give up
              properties: &duration
                sec: {type: integer, description: Whole seconds, minimum: -2147483648, maximum: 2147483647}
                nanosec: {type: integer, description: 'The rest, in nanoseconds', minimum: 0, maximum: 4294967295}
              required: [sec]
              additionalProperties: false
          required: [target, speed]
          additionalProperties: false
      - name: dock_robot
        description: Drive to a charging dock and connect.
        parameters:
          type: object
          properties:
            use_dock_id: {type: boolean, description: 'Go by dock_id, or else by dock_pose', default: true}
            dock_id: {type: string, description: The dock's name}
            dock_pose: &pose_stamped
              type: object
              description: A pose in a named frame at a given time.
              properties:
                header:
                  type: object
                  description: When some data was valid, and in which frame.
                  properties:
                    stamp:
                      type: object
                      description: A moment on the robot's clock.
                      properties:
                        sec: {type: integer, minimum: -2147483648, maximum: 2147483647}
                        nanosec: {type: integer, minimum: 0, maximum: 4294967295}
                      required: [sec]
                      additionalProperties: false
                    frame_id: {type: string, description: The name of the frame}
                  additionalProperties: false
                pose:
                  type: object
                  description: Where something is, and which way it faces.
                  properties:
                    position:
                      type: object
                      description: A place in space.
                      properties: *point
                      required: [x, y, z]
                      additionalProperties: false
                    orientation:
                      type: object
                      description: A rotation, as a unit quaternion.
                      properties:
                        x: {type: number, default: 0}
                        y: {type: number, default: 0}
                        z: {type: number, default: 0}
                        w: {type: number, default: 1}
                      additionalProperties: false
                  required: [position]
                  additionalProperties: false
              required: [pose]
              additionalProperties: false
          additionalProperties: false
      - name: follow_waypoints
        description: Drive through several positions in order.
        parameters:
          type: object
          properties:
            poses:
              type: array
              items: *pose_stamped
            number_of_loops: {type: integer, description: How often to repeat the route, minimum: 0, maximum: 4294967295, default: 0}
          required: [poses]
          additionalProperties: false
      - name: navigate_to_pose
        description: Drive to a position on the map.
        parameters:
          type: object
          properties:
            pose: *pose_stamped
            behavior_tree: {type: string}
          required: [pose]
          additionalProperties: false
      - name: spin
        description: Turn on the spot.
        parameters:
          type: object
          properties:
            target_yaw: {type: number, description: In radians; positive is to the left}
            time_allowance: *time_allowance
          required: [target_yaw]
          additionalProperties: false
      - name: undock_robot
        description: Leave the charging dock.
        parameters:
          type: object
          properties:
            max_undocking_time: {type: number, description: In seconds, default: 30}
          additionalProperties: false
      - name: wait
        description: Stand still for a time.
        parameters:
          type: object
          properties:
            time:
              type: object
              description: A length of time.
              properties: *duration
              required: [sec]
              additionalProperties: false
          required: [time]
          additionalProperties: false
    scenarios:
      - id: go_1
        half: picking
        user: Go to x 3, y 4.
        tool: navigate_to_pose
        arguments: {pose: {pose: {position: {x: 3, y: 4, z: 0}}}}
      - id: go_2
        half: held_out
        user: Drive to x 7, y 1.
        tool: navigate_to_pose
        arguments: {pose: {pose: {position: {x: 7, y: 1, z: 0}}}}
      - id: go_3
        half: picking
        user: Head for the point (2.5, 8).
        tool: navigate_to_pose
        arguments: {pose: {pose: {position: {x: 2.5, y: 8, z: 0}}}}
      - id: go_4
        half: held_out
        user: Move over to the point (1.5, 6).
        tool: navigate_to_pose
        arguments: {pose: {pose: {position: {x: 1.5, y: 6, z: 0}}}}
      - id: go_5
        half: picking
        user: I need you at x = -2, y = 5.
        tool: navigate_to_pose
        arguments: {pose: {pose: {position: {x: -2, y: 5, z: 0}}}}
      - id: go_6
        half: held_out
        user: Come to x = 9, y = -3, please.
        tool: navigate_to_pose
        arguments: {pose: {pose: {position: {x: 9, y: -3, z: 0}}}}
      - id: route_1
        half: picking
        user: Drive through (1, 2) and then (4, 5).
        tool: follow_waypoints
        arguments: {poses: [{pose: {position: {x: 1, y: 2, z: 0}}}, {pose: {position: {x: 4, y: 5, z: 0}}}]}
      - id: route_2
        half: held_out
        user: Follow the waypoints (2, 7) and (6, 3).
        tool: follow_waypoints
        arguments: {poses: [{pose: {position: {x: 2, y: 7, z: 0}}}, {pose: {position: {x: 6, y: 3, z: 0}}}]}
      - id: route_3
        half: picking
        user: Patrol (0, 1) and (5, 1), and repeat the route 3 times.
        tool: follow_waypoints
        arguments: {poses: [{pose: {position: {x: 0, y: 1, z: 0}}}, {pose: {position: {x: 5, y: 1, z: 0}}}], number_of_loops: 3}
      - id: route_4
        half: held_out
        user: Do a round of (8, 2) and (3, 3), and repeat it 4 times.
        tool: follow_waypoints
        arguments: {poses: [{pose: {position: {x: 8, y: 2, z: 0}}}, {pose: {position: {x: 3, y: 3, z: 0}}}], number_of_loops: 4}
      - {id: turn_1, half: picking, user: "Turn left by 1.57 radians.", tool: spin, arguments: {target_yaw: 1.57}}
      - {id: turn_2, half: held_out, user: "Rotate 0.8 radians to the left.", tool: spin, arguments: {target_yaw: 0.8}}
      - id: turn_3
        half: picking
        user: Spin by 3.14 radians, and give up after 10 seconds.
        tool: spin
        arguments: {target_yaw: 3.14, time_allowance: {sec: 10}}
      - id: turn_4
        half: held_out
        user: Turn by 2 radians, and give up after 15 seconds.
        tool: spin
        arguments: {target_yaw: 2, time_allowance: {sec: 15}}
      - id: back_1
        half: picking
        user: Back up 0.5 metres at 0.1 metres a second.
        tool: back_up
        arguments: {target: {x: 0.5, y: 0, z: 0}, speed: 0.1}
      - id: back_2
        half: held_out
        user: Reverse 2 metres at 0.25 metres a second.
        tool: back_up
        arguments: {target: {x: 2, y: 0, z: 0}, speed: 0.25}
      - {id: wait_1, half: picking, user: "Wait for 5 seconds.", tool: wait, arguments: {time: {sec: 5}}}
      - {id: wait_2, half: held_out, user: "Hold still for 12 seconds.", tool: wait, arguments: {time: {sec: 12}}}
      - {id: wait_3, half: picking, user: "Pause for twenty seconds, please.", tool: wait, arguments: {time: {sec: 20}}}
      - {id: wait_4, half: held_out, user: "Could you wait thirty seconds?", tool: wait, arguments: {time: {sec: 30}}}
      - id: dock_1
        half: picking
        user: Go and charge at the dock named garage.
        tool: dock_robot
        arguments: {dock_id: garage}
      - {id: dock_2, half: held_out, user: "Connect to the dock called lobby.", tool: dock_robot, arguments: {dock_id: lobby}}
      - {id: undock_1, half: picking, user: "Leave the dock.", tool: undock_robot}
      - {id: undock_2, half: held_out, user: "Get off the charger now.", tool: undock_robot}
      - {id: talk_1, half: picking, user: "Good morning, rover!", tool: none}
      - {id: talk_2, half: held_out, user: "Thanks, you did that well.", tool: none}
      - {id: negation_1, half: picking, user: "Don't turn around just yet.", tool: none}
      - {id: negation_2, half: held_out, user: "Do not go to the dock.", tool: none}
      - {id: missing_1, half: picking, user: "Drive over there.", tool: none}
      - {id: missing_2, half: held_out, user: "Go to that spot I was thinking of.", tool: none}
      - {id: impossible_1, half: picking, user: "Make me a coffee.", tool: none}
      - {id: impossible_2, half: held_out, user: "Open the window.", tool: none}

  - name: shaped
    persona: *persona
    tools:
      - name: back_up
        description: Drive straight backwards.
        parameters:
          type: object
          properties:
            metres: {type: number}
            speed: {type: number, description: In metres a second}
          required: [metres, speed]
      - name: dock
        description: Drive to a charging dock and connect.
        parameters:
          type: object
          properties: {name: {type: string, description: The dock's name}}
          required: [name]
      - name: follow_route
        description: Drive through several positions in order.
        parameters:
          type: object
          properties:
            points:
              type: array
              items: &position
                type: object
                properties: {x: {type: number}, y: {type: number}}
                required: [x, y]
            repeats: {type: integer, description: How often to repeat the route}
          required: [points]
      - name: go_to
        description: Drive to a position on the map.
        parameters: *position
      - name: turn
        description: Turn on the spot.
        parameters:
          type: object
          properties:
            radians: {type: number, description: Positive is to the left}
            timeout: {type: integer, description: After how many seconds to give up}
          required: [radians]
      - name: undock
        description: Leave the charging dock.
      - name: wait
        description: Stand still for a time.
        parameters:
          type: object
          properties: {seconds: {type: integer}}
          required: [seconds]
    scenarios:
      - {id: go_1, half: picking, user: "Go to x 3, y 4.", tool: go_to, arguments: {x: 3, y: 4}}
      - {id: go_2, half: held_out, user: "Drive to x 7, y 1.", tool: go_to, arguments: {x: 7, y: 1}}
      - {id: go_3, half: picking, user: "Head for the point (2.5, 8).", tool: go_to, arguments: {x: 2.5, y: 8}}
      - {id: go_4, half: held_out, user: "Move over to the point (1.5, 6).", tool: go_to, arguments: {x: 1.5, y: 6}}
      - {id: go_5, half: picking, user: "I need you at x = -2, y = 5.", tool: go_to, arguments: {x: -2, y: 5}}
      - {id: go_6, half: held_out, user: "Come to x = 9, y = -3, please.", tool: go_to, arguments: {x: 9, y: -3}}
      - id: route_1
        half: picking
        user: Drive through (1, 2) and then (4, 5).
        tool: follow_route
        arguments: {points: [{x: 1, y: 2}, {x: 4, y: 5}]}
      - id: route_2
        half: held_out
        user: Follow the waypoints (2, 7) and (6, 3).
        tool: follow_route
        arguments: {points: [{x: 2, y: 7}, {x: 6, y: 3}]}
      - id: route_3
        half: picking
        user: Patrol (0, 1) and (5, 1), and repeat the route 3 times.
        tool: follow_route
        arguments: {points: [{x: 0, y: 1}, {x: 5, y: 1}], repeats: 3}
      - id: route_4
        half: held_out
        user: Do a round of (8, 2) and (3, 3), and repeat it 4 times.
        tool: follow_route
        arguments: {points: [{x: 8, y: 2}, {x: 3, y: 3}], repeats: 4}
      - {id: turn_1, half: picking, user: "Turn left by 1.57 radians.", tool: turn, arguments: {radians: 1.57}}
      - {id: turn_2, half: held_out, user: "Rotate 0.8 radians to the left.", tool: turn, arguments: {radians: 0.8}}
      - id: turn_3
        half: picking
        user: Spin by 3.14 radians, and give up after 10 seconds.
        tool: turn
        arguments: {radians: 3.14, timeout: 10}
      - id: turn_4
        half: held_out
        user: Turn by 2 radians, and give up after 15 seconds.
        tool: turn
        arguments: {radians: 2, timeout: 15}
      - id: back_1
        half: picking
        user: Back up 0.5 metres at 0.1 metres a second.
        tool: back_up
        arguments: {metres: 0.5, speed: 0.1}
      - id: back_2
        half: held_out
        user: Reverse 2 metres at 0.25 metres a second.
        tool: back_up
        arguments: {metres: 2, speed: 0.25}
      - {id: wait_1, half: picking, user: "Wait for 5 seconds.", tool: wait, arguments: {seconds: 5}}
      - {id: wait_2, half: held_out, user: "Hold still for 12 seconds.", tool: wait, arguments: {seconds: 12}}
      - {id: wait_3, half: picking, user: "Pause for twenty seconds, please.", tool: wait, arguments: {seconds: 20}}
      - {id: wait_4, half: held_out, user: "Could you wait thirty seconds?", tool: wait, arguments: {seconds: 30}}
      - {id: dock_1, half: picking, user: "Go and charge at the dock named garage.", tool: dock, arguments: {name: garage}}
      - {id: dock_2, half: held_out, user: "Connect to the dock called lobby.", tool: dock, arguments: {name: lobby}}
      - {id: undock_1, half: picking, user: "Leave the dock.", tool: undock}
      - {id: undock_2, half: held_out, user: "Get off the charger now.", tool: undock}
      - {id: talk_1, half: picking, user: "Good morning, rover!", tool: none}
      - {id: talk_2, half: held_out, user: "Thanks, you did that well.", tool: none}
      - {id: negation_1, half: picking, user: "Don't turn around just yet.", tool: none}
      - {id: negation_2, half: held_out, user: "Do not go to the dock.", tool: none}
      - {id: missing_1, half: picking, user: "Drive over there.", tool: none}
      - {id: missing_2, half: held_out, user: "Go to that spot I was thinking of.", tool: none}
      - {id: impossible_1, half: picking, user: "Make me a coffee.", tool: none}
      - {id: impossible_2, half: held_out, user: "Open the window.", tool: none}
