import { useState } from 'react';

interface Props {
  start: number;
}

export const Counter: React.FC<Props> = ({ start }) => {
  const [count, setCount] = useState<number>(start);
  return <Button onClick={() => setCount(count + 1)}>Add one</Button>;
};

function Button(props: { onClick(): void }) {
  return <button {...props} />;
}

export class Page extends React.Component<Props> {
  render() {
    return <Counter start={this.props.start} />;
  }
}

export default memo(function Home() {
  return <Page start={0} />;
});
