<?xml version="1.0" encoding="UTF-8"?>

<!-- generated on 2026-12-31T08:54:38.982462+00:00 by Eclipse SUMO sumo 1.29.0
<sumoConfiguration xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="http://sumo.dlr.de/xsd/sumoConfiguration.xsd">

    <input>
        <net-file value="n.net.xml"/>
        <route-files value="mix.rou.xml"/>
    </input>

    <output>
        <fcd-output value="street.xml"/>
    </output>

    <time>
        <end value="26"/>
    </time>

    <report>
        <no-warnings value="true"/>
        <no-step-log value="true"/>
    </report>

</sumoConfiguration>
-->

<fcd-export xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="http://sumo.dlr.de/xsd/fcd_file.xsd">
    <timestep time="0.00"/>
    <timestep time="1.00"/>
    <timestep time="2.00">
        <vehicle id="car" x="5.10" y="-1.60" angle="90.00" type="DEFAULT_VEHTYPE" speed="8.00" pos="5.10" lane="AB_1" slope="0.00"/>
        <person id="anna" x="5.00" y="-4.80" angle="90.00" type="DEFAULT_PEDTYPE" speed="0.00" pos="5.00" edge="AB" slope="0.00"/>
    </timestep>
    <timestep time="3.00">
        <vehicle id="car" x="13.32" y="-1.60" angle="90.00" type="DEFAULT_VEHTYPE" speed="8.22" pos="13.32" lane="AB_1" slope="0.00"/>
        <vehicle id="cycle" x="1.70" y="-1.60" angle="90.00" type="bike" speed="5.61" pos="1.70" lane="AB_1" slope="0.00"/>
        <person id="anna" x="6.07" y="-4.80" angle="90.00" type="DEFAULT_PEDTYPE" speed="1.07" pos="6.07" edge="AB" slope="0.00"/>
        <person id="rider" x="15.00" y="-4.80" angle="90.00" type="adult" speed="0.00" pos="15.00" edge="AB" slope="0.00"/>
    </timestep>
    <timestep time="4.00">
        <vehicle id="car" x="20.64" y="-1.60" angle="90.00" type="DEFAULT_VEHTYPE" speed="7.32" pos="20.64" lane="AB_1" slope="0.00"/>
        <vehicle id="cycle" x="7.24" y="-1.60" angle="90.00" type="bike" speed="5.54" pos="7.24" lane="AB_1" slope="0.00"/>
        <person id="anna" x="7.36" y="-4.80" angle="90.00" type="DEFAULT_PEDTYPE" speed="1.29" pos="7.36" edge="AB" slope="0.00"/>
        <person id="rider" x="16.29" y="-4.80" angle="90.00" type="adult" speed="1.29" pos="16.29" edge="AB" slope="0.00"/>
    </timestep>
    <timestep time="5.00">
        <vehicle id="car" x="28.38" y="-1.60" angle="90.00" type="DEFAULT_VEHTYPE" speed="7.74" pos="28.38" lane="AB_1" slope="0.00"/>
        <vehicle id="cycle" x="12.72" y="-1.60" angle="90.00" type="bike" speed="5.48" pos="12.72" lane="AB_1" slope="0.00"/>
        <person id="anna" x="8.51" y="-4.80" angle="90.00" type="DEFAULT_PEDTYPE" speed="1.15" pos="8.51" edge="AB" slope="0.00"/>
        <person id="rider" x="17.65" y="-4.80" angle="90.00" type="adult" speed="1.36" pos="17.65" edge="AB" slope="0.00"/>
    </timestep>
    <timestep time="6.00">
        <vehicle id="bus" x="5.10" y="-1.60" angle="90.00" type="DEFAULT_VEHTYPE" speed="5.08" pos="5.10" lane="AB_1" slope="0.00"/>
        <vehicle id="car" x="36.26" y="-1.60" angle="90.00" type="DEFAULT_VEHTYPE" speed="7.98" pos="6.26" lane="BC_1" slope="0.00"/>
        <vehicle id="cycle" x="17.80" y="-1.60" angle="90.00" type="bike" speed="5.08" pos="17.80" lane="AB_1" slope="0.00"/>
        <person id="anna" x="9.62" y="-4.80" angle="90.00" type="DEFAULT_PEDTYPE" speed="1.11" pos="9.62" edge="AB" slope="0.00"/>
        <person id="rider" x="19.00" y="-7.20" angle="0.00" type="adult" speed="0.00" pos="19.00" edge="AB" slope="0.00"/>
        <person id="waiter" x="32.00" y="-4.80" angle="90.00" type="DEFAULT_PEDTYPE" speed="0.00" pos="2.00" edge="BC" slope="0.00"/>
        <container id="box" x="1.00" y="-4.20" angle="0.00" type="DEFAULT_CONTAINERTYPE" speed="1.39" pos="1.00" edge="AB" slope="0.00"/>
    </timestep>
    <timestep time="7.00">
        <vehicle id="bus" x="10.81" y="-1.60" angle="90.00" type="DEFAULT_VEHTYPE" speed="5.71" pos="10.81" lane="AB_1" slope="0.00"/>
        <vehicle id="car" x="43.57" y="-1.60" angle="90.00" type="DEFAULT_VEHTYPE" speed="7.31" pos="13.57" lane="BC_1" slope="0.00"/>
        <vehicle id="cycle" x="23.02" y="-1.60" angle="90.00" type="bike" speed="5.23" pos="23.02" lane="AB_1" slope="0.00"/>
        <person id="anna" x="10.86" y="-4.80" angle="90.00" type="DEFAULT_PEDTYPE" speed="1.24" pos="10.86" edge="AB" slope="0.00"/>
        <person id="rider" x="19.00" y="-7.20" angle="0.00" type="adult" speed="0.00" pos="19.00" edge="AB" slope="0.00"/>
        <person id="waiter" x="33.03" y="-4.80" angle="90.00" type="DEFAULT_PEDTYPE" speed="1.03" pos="3.03" edge="BC" slope="0.00"/>
        <container id="box" x="2.39" y="-4.20" angle="0.00" type="DEFAULT_CONTAINERTYPE" speed="1.39" pos="2.39" edge="AB" slope="0.00"/>
    </timestep>
    <timestep time="8.00">
        <vehicle id="bus" x="16.44" y="-1.60" angle="90.00" type="DEFAULT_VEHTYPE" speed="5.62" pos="16.44" lane="AB_1" slope="0.00"/>
        <vehicle id="car" x="52.05" y="-1.60" angle="90.00" type="DEFAULT_VEHTYPE" speed="8.48" pos="22.05" lane="BC_1" slope="0.00"/>
        <vehicle id="cycle" x="28.12" y="-1.60" angle="90.00" type="bike" speed="5.10" pos="28.12" lane="AB_1" slope="0.00"/>
        <person id="rider" x="19.00" y="-7.20" angle="0.00" type="adult" speed="0.00" pos="19.00" edge="AB" slope="0.00"/>
        <person id="waiter" x="34.18" y="-4.80" angle="90.00" type="DEFAULT_PEDTYPE" speed="1.15" pos="4.18" edge="BC" slope="0.00"/>
    </timestep>
    <timestep time="9.00">
        <vehicle id="bus" x="21.02" y="-1.60" angle="90.00" type="DEFAULT_VEHTYPE" speed="4.59" pos="21.02" lane="AB_1" slope="0.00"/>
        <vehicle id="cycle" x="33.55" y="-1.60" angle="90.00" type="bike" speed="5.52" pos="3.55" lane="BC_1" slope="0.00"/>
        <person id="rider" x="19.00" y="-7.20" angle="0.00" type="adult" speed="0.00" pos="19.00" edge="AB" slope="0.00"/>
        <person id="waiter" x="35.00" y="-7.20" angle="0.00" type="DEFAULT_PEDTYPE" speed="0.00" pos="5.00" edge="BC" slope="0.00"/>
    </timestep>
    <timestep time="10.00">
        <vehicle id="bus" x="21.79" y="-1.60" angle="90.00" type="DEFAULT_VEHTYPE" speed="0.76" pos="21.79" lane="AB_1" slope="0.00"/>
        <vehicle id="cycle" x="39.08" y="-1.60" angle="90.00" type="bike" speed="5.53" pos="9.08" lane="BC_1" slope="0.00"/>
        <person id="rider" x="19.00" y="-7.20" angle="0.00" type="adult" speed="0.00" pos="19.00" edge="AB" slope="0.00"/>
        <person id="waiter" x="35.00" y="-7.20" angle="0.00" type="DEFAULT_PEDTYPE" speed="0.00" pos="5.00" edge="BC" slope="0.00"/>
    </timestep>
    <timestep time="11.00">
        <vehicle id="bus" x="21.93" y="-1.60" angle="90.00" type="DEFAULT_VEHTYPE" speed="0.15" pos="21.93" lane="AB_1" slope="0.00"/>
        <vehicle id="cycle" x="44.43" y="-1.60" angle="90.00" type="bike" speed="5.35" pos="14.43" lane="BC_1" slope="0.00"/>
        <person id="rider" x="19.00" y="-7.20" angle="0.00" type="adult" speed="0.00" pos="19.00" edge="AB" slope="0.00"/>
        <person id="waiter" x="35.00" y="-7.20" angle="0.00" type="DEFAULT_PEDTYPE" speed="0.00" pos="5.00" edge="BC" slope="0.00"/>
    </timestep>
    <timestep time="12.00">
        <vehicle id="bus" x="22.00" y="-1.60" angle="90.00" type="DEFAULT_VEHTYPE" speed="0.07" pos="22.00" lane="AB_1" slope="0.00"/>
        <person id="rider" x="22.00" y="-1.60" angle="90.00" type="adult" speed="0.07" pos="22.00" edge="AB" slope="0.00"/>
        <vehicle id="cycle" x="49.96" y="-1.60" angle="90.00" type="bike" speed="5.53" pos="19.96" lane="BC_1" slope="0.00"/>
        <person id="waiter" x="35.00" y="-4.80" angle="90.00" type="DEFAULT_PEDTYPE" speed="0.00" pos="5.00" edge="BC" slope="0.00"/>
    </timestep>
    <timestep time="13.00">
        <vehicle id="bus" x="22.00" y="-1.60" angle="90.00" type="DEFAULT_VEHTYPE" speed="0.00" pos="22.00" lane="AB_1" slope="0.00"/>
        <person id="rider" x="22.00" y="-1.60" angle="90.00" type="adult" speed="0.00" pos="22.00" edge="AB" slope="0.00"/>
        <vehicle id="cycle" x="55.06" y="-1.60" angle="90.00" type="bike" speed="5.09" pos="25.06" lane="BC_1" slope="0.00"/>
        <person id="waiter" x="36.05" y="-4.80" angle="90.00" type="DEFAULT_PEDTYPE" speed="1.05" pos="6.05" edge="BC" slope="0.00"/>
    </timestep>
    <timestep time="14.00">
        <vehicle id="bus" x="23.76" y="-1.60" angle="90.00" type="DEFAULT_VEHTYPE" speed="1.76" pos="23.76" lane="AB_1" slope="0.00"/>
        <person id="rider" x="23.76" y="-1.60" angle="90.00" type="adult" speed="1.76" pos="23.76" edge="AB" slope="0.00"/>
        <person id="waiter" x="37.10" y="-4.80" angle="90.00" type="DEFAULT_PEDTYPE" speed="1.05" pos="7.10" edge="BC" slope="0.00"/>
    </timestep>
    <timestep time="15.00">
        <vehicle id="bus" x="27.65" y="-1.60" angle="90.00" type="DEFAULT_VEHTYPE" speed="3.89" pos="27.65" lane="AB_1" slope="0.00"/>
        <person id="rider" x="27.65" y="-1.60" angle="90.00" type="adult" speed="3.89" pos="27.65" edge="AB" slope="0.00"/>
    </timestep>
    <timestep time="16.00">
        <vehicle id="bus" x="33.05" y="-1.60" angle="90.00" type="DEFAULT_VEHTYPE" speed="5.50" pos="3.05" lane="BC_1" slope="0.00"/>
        <person id="rider" x="33.05" y="-1.60" angle="90.00" type="adult" speed="5.50" pos="3.05" edge="BC" slope="0.00"/>
    </timestep>
    <timestep time="17.00">
        <vehicle id="bus" x="40.53" y="-1.60" angle="90.00" type="DEFAULT_VEHTYPE" speed="7.48" pos="10.53" lane="BC_1" slope="0.00"/>
        <person id="rider" x="40.53" y="-1.60" angle="90.00" type="adult" speed="7.48" pos="10.53" edge="BC" slope="0.00"/>
    </timestep>
    <timestep time="18.00">
        <vehicle id="bus" x="46.27" y="-1.60" angle="90.00" type="DEFAULT_VEHTYPE" speed="5.73" pos="16.27" lane="BC_1" slope="0.00"/>
        <person id="rider" x="46.27" y="-1.60" angle="90.00" type="adult" speed="5.73" pos="16.27" edge="BC" slope="0.00"/>
    </timestep>
    <timestep time="19.00">
        <vehicle id="bus" x="49.83" y="-1.60" angle="90.00" type="DEFAULT_VEHTYPE" speed="3.56" pos="19.83" lane="BC_1" slope="0.00"/>
        <person id="rider" x="49.83" y="-1.60" angle="90.00" type="adult" speed="3.56" pos="19.83" edge="BC" slope="0.00"/>
    </timestep>
    <timestep time="20.00">
        <vehicle id="bus" x="49.96" y="-1.60" angle="90.00" type="DEFAULT_VEHTYPE" speed="0.13" pos="19.96" lane="BC_1" slope="0.00"/>
        <person id="rider" x="49.96" y="-1.60" angle="90.00" type="adult" speed="0.13" pos="19.96" edge="BC" slope="0.00"/>
    </timestep>
    <timestep time="21.00">
        <vehicle id="bus" x="49.99" y="-1.60" angle="90.00" type="DEFAULT_VEHTYPE" speed="0.03" pos="19.99" lane="BC_1" slope="0.00"/>
        <person id="rider" x="49.99" y="-4.80" angle="90.00" type="adult" speed="0.00" pos="19.99" edge="BC" slope="0.00"/>
    </timestep>
    <timestep time="22.00">
        <vehicle id="bus" x="51.79" y="-1.60" angle="90.00" type="DEFAULT_VEHTYPE" speed="1.80" pos="21.79" lane="BC_1" slope="0.00"/>
        <person id="rider" x="51.41" y="-4.80" angle="90.00" type="adult" speed="1.42" pos="21.41" edge="BC" slope="0.00"/>
    </timestep>
    <timestep time="23.00">
        <vehicle id="bus" x="55.26" y="-1.60" angle="90.00" type="DEFAULT_VEHTYPE" speed="3.48" pos="25.26" lane="BC_1" slope="0.00"/>
        <person id="rider" x="52.90" y="-4.80" angle="90.00" type="adult" speed="1.49" pos="22.90" edge="BC" slope="0.00"/>
    </timestep>
    <timestep time="24.00">
        <person id="rider" x="54.14" y="-4.80" angle="90.00" type="adult" speed="1.24" pos="24.14" edge="BC" slope="0.00"/>
    </timestep>
    <timestep time="25.00">
        <person id="late" x="1.00" y="-4.80" angle="90.00" type="DEFAULT_PEDTYPE" speed="0.00" pos="1.00" edge="AB" slope="0.00"/>
    </timestep>
</fcd-export>
