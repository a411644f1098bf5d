<mujoco>
  <worldbody>
    <body name="block" pos="0.55 -0.08 0.03" quat="1 0 0 0.2">
      <freejoint/>
      <geom type="box" size="0.0175 0.0175 0.03" rgba="0.85 0.15 0.1 1" mass="0.06"/>
    </body>
  </worldbody>
</mujoco>
